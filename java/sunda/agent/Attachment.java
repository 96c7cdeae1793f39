package sunda.agent;

/** Gives the agent frames of the boot loader's. HotSpot prints a warning if other code binds a native method of java.base. */
final class Attachment {
    private Attachment() {
    }

    static void run() {
        bindHook();
    }

    private static native void bindHook();
}
