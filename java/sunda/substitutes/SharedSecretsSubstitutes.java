package sunda.substitutes;

import jdk.internal.access.JavaUtilCollectionAccess;
import jdk.internal.access.SharedSecrets;

/** What Stream.toList looks up at its first use, looked up beforehand. */
public final class SharedSecretsSubstitutes {
    private static final JavaUtilCollectionAccess COLLECTIONS = SharedSecrets.getJavaUtilCollectionAccess();

    private SharedSecretsSubstitutes() {
    }

    public static JavaUtilCollectionAccess getJavaUtilCollectionAccess() {
        return COLLECTIONS;
    }
}
