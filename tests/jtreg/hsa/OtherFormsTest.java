/*
 * @test
 * @summary Kernels as HSAIL give the CPU's records, and those for other processors ask for what a dispatch provides
 * @library /lib
 * @build sunda.test.* Simulator Workload
 * @run main OtherFormsTest
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Output;

public class OtherFormsTest {
    /** The ISA that each dumped name must declare. */
    private static final Map<String, String> TARGETS = Map.of(
            "gfx942-64", "gfx942:sramecc+:xnack+",
            "gfx1030-32", "gfx1030",
            "gfx1100-32", "gfx1100",
            "gfx1100-64", "gfx1100",
            "gfx1151-32", "gfx1151");

    private static List<Path> files(Path folder, String suffix) throws Exception {
        try (Stream<Path> all = Files.walk(folder)) {
            List<Path> found = all.filter(file -> file.toString().endsWith(suffix)).toList();
            Check.that(found.size() >= Simulator.EVERYTHING.length, "too few " + suffix + " files: " + found);
            return found;
        }
    }

    private static void checkMetadata(Path codeObject, String isa, String lanes) throws Exception {
        String text = Output.of("llvm-readelf-19", "--notes", "--dyn-syms", codeObject.toString()).assertSuccess().stdout();
        text = text.replace("'", "").replaceAll(" +", " ");
        Check.contains(text, "amdhsa.target: amdgcn-amd-amdhsa--" + isa + "\n");
        Check.contains(text, "amdhsa.version:\n - 1\n - 2\n"); // Code object version 5.
        Check.contains(text, ".wavefront_size: " + lanes + "\n");
        Check.contains(text, ".max_flat_workgroup_size: 128\n");
        Check.that(text.lines().anyMatch(line -> line.matches(".* OBJECT GLOBAL .* sunda_items.kd")), "no descriptor in " + text);
        Check.that(!text.contains("hidden_"), codeObject + " has hidden arguments");
    }

    public static void main(String[] arguments) throws Exception {
        Path dump = Files.createTempDirectory(Path.of(""), "dump").toAbsolutePath();
        // This agent ends the JVM if the HSAIL's records or partials differ from those of the CPU's code.
        Launch.of(Workload.class, Simulator.EVERYTHING)
                .agent(Machine.build().resolve("hsail/libsunda.so"))
                .switches("GPUOffloadDump=" + dump)
                .compareOn("hsa")
                .assertEachSiteOffloaded()
                .items()
                .assertSomeResumed();

        for (Path text : files(dump, ".hsail")) Check.contains(Files.readString(text), "prog kernel &sunda_items");
        for (Map.Entry<String, String> target : TARGETS.entrySet()) {
            for (Path codeObject : files(dump, target.getKey() + ".hsaco")) {
                checkMetadata(codeObject, target.getValue(), target.getKey().split("-")[1]);
            }
        }
    }
}
