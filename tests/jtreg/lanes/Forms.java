import java.io.IOException;
import java.util.List;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Run;

/** Runs a program on the CPU at each width of vector, and checks what its sites' lanes were. */
final class Forms {
    private Forms() {
    }

    static void check(Class<?> program, List<String> items, List<String> cells, List<String> scalar) throws Exception {
        Launch launch = Launch.of(program).switches("+TraceGPUOffload");
        for (int bits : new int[] {128, 256, 512}) {
            Run run = launch.switches("GPUOffloadVectorBits=" + bits).compareOn("cpu");
            for (String label : items) expect(run, label, " items as lanes");
            for (String label : cells) expect(run, label, " iterations as lanes");
            for (String label : scalar) expect(run, label, "; scalar: ");
        }
    }

    private static void expect(Run run, String label, String form) throws IOException {
        run.site(label).items().assertDeviceShareAbove(0.3);
        String start = run.site(label).name() + ": compiled for cpu";
        List<String> lines = run.output().stderr().lines().filter(line -> line.contains(start)).toList();
        Check.that(!lines.isEmpty() && lines.stream().allMatch(line -> line.contains(form)), label + " should have" + form + ": " + lines);
    }
}
