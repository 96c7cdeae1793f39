/*
 * @test
 * @summary Data that has not changed is not copied again, unless page tracking is refused or switched off
 * @library /lib
 * @build sunda.test.*
 * @run main ResidentDataTest
 */

import com.google.gson.JsonObject;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import jtreg.SkippedException;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Output;
import sunda.test.Run;

public class ResidentDataTest {
    /** Many of the blocks that are protected or not as a whole, so that the collector's layout decides nothing. */
    static final int BYTES = 8 << 20;

    static class Program {
        record Body(int[] place) { }

        public static void main(String[] args) {
            int[] flat = IntStream.range(0, BYTES / 4).toArray();
            int[][] rows = new int[1024][BYTES / 4096];
            Body[] bodies = new Body[4096];
            Arrays.setAll(bodies, i -> new Body(new int[BYTES / 4 / bodies.length]));
            ByteBuffer buffer = ByteBuffer.allocateDirect(BYTES);
            for (int round = 0; round < 16; round++) {
                if (round == 4) System.gc();
                if (round % 8 == 7) {
                    flat[BYTES / 1024 * round] = -round;
                    rows[round][round] = round;
                    bodies[32 * round].place[0] = round;
                    buffer.put(BYTES / 256 * round, (byte) round);
                }
                System.out.println(items().map(i -> flat[BYTES / 1024 * i]).sum()); // site: flat
                System.out.println(items().map(i -> rows[i][i] + rows[rows.length - 1 - i][i]).sum()); // site: rows
                System.out.println(items().map(i -> bodies[(i * i * 32) % bodies.length].place[0]).sum()); // site: objects
                System.out.println(items().map(i -> buffer.get(BYTES / 256 * i)).sum()); // site: buffer
            }
        }

        static IntStream items() {
            return IntStream.range(0, 256).parallel();
        }
    }

    static Launch launch() {
        return Launch.of(Program.class)
                .environment("LD_LIBRARY_PATH", Machine.build().resolve("hsa-sim").toString())
                .environment("HSA_SIM_MACHINE", "discrete");
    }

    static long lastBytes(Run run, String site) throws Exception {
        run.site(site).items().assertOffloaded();
        return run.site(site).json().get("lastCallBytesCopied").getAsLong();
    }

    static void copiesAll(Launch launch, String reason) throws Exception {
        Run run = launch.compareOn("cpu:mirrored");
        Check.that(lastBytes(run, "flat") > BYTES / 2, "the array was not copied");
        JsonObject resident = run.report().getAsJsonObject("residentData");
        Check.that(!resident.get("on").getAsBoolean(), resident.toString());
        Check.contains(resident.get("reason").getAsString(), reason);
    }

    public static void main(String[] args) throws Exception {
        String refusing = Machine.build().resolve("libno_userfaultfd.so").toString();
        copiesAll(launch().switches("-GPUOffloadResidentData"), "GPUOffloadResidentData is off");
        copiesAll(launch().environment("LD_PRELOAD", refusing), "userfaultfd is refused");
        Check.contains(Output.of("env", "LD_PRELOAD=" + refusing, Machine.launcher().toString(), "--check", "cpu").assertSuccess().stdout(),
                "page tracking none: the system call userfaultfd is refused");

        List<String> devices = new ArrayList<>(Machine.devices());
        devices.remove("cpu");
        devices.add("hsa");
        for (String device : devices) {
            Run run = launch().compareOn(device);
            JsonObject resident = run.report().getAsJsonObject("residentData");
            if (!resident.get("on").getAsBoolean()) throw new SkippedException(resident.get("reason").getAsString());
            for (String site : List.of("flat", "rows", "objects", "buffer")) {
                long bytes = lastBytes(run, site);
                Check.that(bytes < BYTES / 10 || device.equals("hsa") && site.equals("buffer"),
                        site + " on " + device + " copied " + bytes);
            }
        }
    }
}
