package sunda.events;

import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.Timespan;

/** Sunda's JFR events. The agent defines this package only once JFR is in use, fills the fields by name, and commits. */
final class Events {
    private static volatile boolean registered;

    private Events() {
    }

    /** Null unless a recording wants it. {@code kind} is a number of the agent's Event::Kind. */
    static Event begin(int kind) {
        if (!FlightRecorder.isInitialized()) {
            return null;
        }
        if (!registered) {
            // All at once, so that the time goes to the first compilation and not to a call that is being measured.
            FlightRecorder.register(Compilation.class);
            FlightRecorder.register(Dispatch.class);
            FlightRecorder.register(Deoptimization.class);
            registered = true;
        }
        Event event = switch (kind) {
            case 0 -> new Compilation();
            case 1 -> new Dispatch();
            default -> new Deoptimization();
        };
        if (!event.isEnabled()) {
            return null;
        }
        event.begin();
        return event;
    }

    @Name("sunda.Compilation")
    @Label("Kernel Compilation")
    @Description("A stream was compiled for a device, or refused")
    @Category("Sunda")
    static final class Compilation extends Event {
        @Label("Site")
        String site;
        @Label("Device")
        String device;
        @Label("Declined")
        @Description("Why there is no kernel; empty if there is one")
        String declined;
    }

    @Name("sunda.Dispatch")
    @Label("Stream Dispatch")
    @Description("One device's part in one terminal operation")
    @Category("Sunda")
    static final class Dispatch extends Event {
        @Label("Site")
        String site;
        @Label("Device")
        String device;
        @Label("Items Finished on the Device")
        long itemsOnDevice;
        @Label("Items Resumed by the JVM")
        long itemsResumed;
        @Label("Items Left to the JVM")
        long itemsOnJvm;
        @Label("Bytes Copied")
        @DataAmount
        long bytesCopied;
        @Label("Walk Time")
        @Timespan
        long walkTime;
        @Label("Copy Time")
        @Timespan
        long copyTime;
        @Label("Kernel Time")
        @Timespan
        long kernelTime;
        @Label("Commit Time")
        @Timespan
        long commitTime;
        @Label("Resume Time")
        @Timespan
        long resumeTime;
    }

    @Name("sunda.Deoptimization")
    @Label("Kernel Deoptimization")
    @Description("The items of one dispatch that left the kernel at one place, and that the JVM resumed")
    @Category("Sunda")
    static final class Deoptimization extends Event {
        @Label("Site")
        String site;
        @Label("Device")
        String device;
        @Label("Line")
        String line;
        @Label("Reason")
        String reason;
        @Label("Construct")
        String detail;
        @Label("Items")
        long items;
    }
}
