package sunda.runtime;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;

/**
 * Something to do once an object has been collected, provided that this is still reachable. Unlike a Cleaner it needs no thread:
 * whoever makes one does those that are due, so they cannot pile up.
 */
abstract class Cleanup extends PhantomReference<Object> {
    private static final ReferenceQueue<Object> DUE = new ReferenceQueue<>();

    Cleanup(Object mortal) {
        super(mortal, DUE);
    }

    abstract void run();

    static void runAllDue() {
        for (Reference<?> due; (due = DUE.poll()) != null;) {
            ((Cleanup) due).run();
        }
    }
}
