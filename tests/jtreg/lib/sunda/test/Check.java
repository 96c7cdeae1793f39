package sunda.test;

import java.util.Objects;

/** Assertions whose failures say what was seen. */
public final class Check {
    private Check() {}

    public static void that(boolean condition, String complaint) {
        if (!condition) throw new AssertionError(complaint);
    }

    public static void equal(Object expected, Object actual, String what) {
        that(Objects.equals(expected, actual), what + ": expected <" + expected + "> but found <" + actual + ">");
    }

    public static void contains(String text, String part) {
        that(text.contains(part), "expected <" + part + "> in:\n" + text);
    }
}
