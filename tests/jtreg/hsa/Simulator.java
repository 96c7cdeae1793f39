import java.io.IOException;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Run;
import sunda.test.Site;

/** Launches on the real HSA runtime, above the simulated driver. */
final class Simulator {
    static final String[] EVERYTHING = {"flat", "linked", "resumed", "recursive", "objects"};

    private Simulator() {}

    static Launch launch(String machine, Class<?> program, String... arguments) {
        return Launch.of(program, arguments)
                .environment("LD_LIBRARY_PATH", Machine.build().resolve("hsa-sim").toString())
                .environment("HSA_SIM_MACHINE", machine);
    }

    static long bytesCopied(Site site) {
        return site.json().get("bytesCopied").getAsLong();
    }

    static long bytesCopied(Run run) throws IOException {
        return run.sites().stream().mapToLong(Simulator::bytesCopied).sum();
    }
}
