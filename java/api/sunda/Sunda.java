package sunda;

import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Direct control of Sunda, for experts and tests. Without the agent there are no devices and no sites, and blocks simply run.
 *
 * <p>A placement holds for the parallel streams that the block starts on its own thread. What cannot be compiled still stays on
 * the JVM.
 */
public final class Sunda {
    private static final Class<?> AGENT = findAgent();

    private Sunda() {
    }

    /** A device, named as GPUOffloadDevice would name it. */
    public record Device(String name, String description) { }

    /**
     * A site's entry in the report, as it stands now. Without a report, calls that stayed on the JVM before this class was first
     * used may be missing.
     *
     * @param declined why the site is on the JVM, or null
     */
    public record Site(String name, long calls, long itemsOnDevice, long itemsResumed, long itemsOnJvm, String declined) { }

    /** Whether the agent is loaded and can offload on this JVM. */
    public static boolean isActive() {
        return AGENT != null;
    }

    /** Those of GPUOffloadDevice, and the CPU. */
    public static List<Device> devices() {
        String[] fields = fields("devices");
        List<Device> devices = new ArrayList<>();
        for (int at = 0; at < fields.length; at += 2) {
            devices.add(new Device(fields[at], fields[at + 1]));
        }
        return List.copyOf(devices);
    }

    public static List<Site> sites() {
        String[] fields = fields("sites");
        List<Site> sites = new ArrayList<>();
        for (int at = 0; at < fields.length; at += 6) {
            sites.add(new Site(fields[at], Long.parseLong(fields[at + 1]), Long.parseLong(fields[at + 2]),
                    Long.parseLong(fields[at + 3]), Long.parseLong(fields[at + 4]), fields[at + 5]));
        }
        return List.copyOf(sites);
    }

    /** @throws IllegalArgumentException if the agent is active and has no such device */
    public static void runOn(String device, Runnable block) {
        runSplit(device, 1, block);
    }

    public static void runOnJvm(Runnable block) {
        run(null, 0, block);
    }

    /**
     * Gives the device the first items of each stream, and the JVM's threads the others at the same time. A stream that may stop
     * early, such as one that ends in {@code anyMatch}, is not split.
     *
     * @param deviceShare from 0 to 1
     * @throws IllegalArgumentException if the share is not, or if the agent is active and has no such device
     */
    public static void runSplit(String device, double deviceShare, Runnable block) {
        if (!(deviceShare >= 0 && deviceShare <= 1)) {
            throw new IllegalArgumentException("the device's share must be from 0 to 1, not " + deviceShare);
        }
        run(Objects.requireNonNull(device, "device"), deviceShare, block);
    }

    private static void run(String device, double deviceShare, Runnable block) {
        if (!isActive()) {
            block.run();
            return;
        }
        Runnable restore = (Runnable) call("place", new Class<?>[] {String.class, double.class}, device, deviceShare);
        if (restore == null) {
            throw new IllegalArgumentException("there is no device " + device + " among " + devices().stream().map(Device::name).toList());
        }
        try {
            block.run();
        } finally {
            restore.run();
        }
    }

    private static String[] fields(String method) {
        return isActive() ? (String[]) call(method, new Class<?>[0]) : new String[0];
    }

    private static Object call(String method, Class<?>[] parameters, Object... arguments) {
        try {
            return AGENT.getMethod(method, parameters).invoke(null, arguments);
        } catch (InvocationTargetException e) {
            throw new IllegalStateException("the agent failed", e.getCause());
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("sunda.jar and the agent are of different versions", e);
        }
    }

    private static Class<?> findAgent() {
        // The agent defines its classes when it sees the first parallel stream.
        Stream.empty().parallel().count();
        try {
            return Class.forName("sunda.runtime.Api", true, null);
        } catch (ClassNotFoundException noAgent) {
            return null;
        }
    }
}
