package sunda.runtime;

/** Who takes which part of a call's items. */
final class Placement {
    /** Targets, beside the addresses of devices. A {@link CallScheduler} has the same number for the JVM. */
    static final long JVM = 0;
    static final long POLICY = -1;

    /** Spares the streams of other programs a look at their thread. */
    static volatile boolean apiIsUsed;
    static final ThreadLocal<Placement> CHOSEN = new ThreadLocal<>();
    private static final Placement USUAL = evenly(sharingDevices());

    final long[] targets;
    /** Where each target's part starts, as a fraction of all items. */
    private final double[] starts;

    private Placement(long[] targets, double[] starts) {
        this.targets = targets;
        this.starts = starts;
    }

    private static Placement evenly(long[] devices) {
        double[] starts = new double[Math.max(1, devices.length)];
        for (int k = 0; k < starts.length; k++) {
            starts[k] = (double) k / starts.length;
        }
        return new Placement(devices.length == 0 ? new long[] {POLICY} : devices, starts);
    }

    /** The first items are the device's, the others the JVM's. */
    static Placement split(long device, double deviceShare) {
        return deviceShare == 0 || deviceShare == 1
                ? evenly(new long[] {deviceShare == 0 ? JVM : device})
                : new Placement(new long[] {device, JVM}, new double[] {0, deviceShare});
    }

    /** What the program has asked for on this thread, or null. */
    static Placement chosen() {
        return apiIsUsed ? CHOSEN.get() : null;
    }

    static Placement current() {
        Placement chosen = chosen();
        return chosen != null ? chosen : USUAL;
    }

    boolean isJvm() {
        return targets[0] == JVM;
    }

    /** The target and the items of each share, in order. */
    long[] shares(long items) {
        long[] shares = new long[2 * targets.length];
        for (int k = 0; k < targets.length; k++) {
            shares[2 * k] = targets[k];
            shares[2 * k + 1] = start(k + 1, items) - start(k, items);
        }
        return shares;
    }

    private long start(int target, long items) {
        return target == targets.length ? items : Math.min(items, Math.round(starts[target] * items));
    }

    /** The devices that share every call: those of GPUOffloadDevice, if it names several and the policy is {@code always}. */
    private static native long[] sharingDevices();
}
