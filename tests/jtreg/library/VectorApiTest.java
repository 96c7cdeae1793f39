/*
 * @test
 * @summary The Vector API's operations run on a device, and an item can resume between them
 * @library /lib
 * @build sunda.test.* Rows
 * @run main VectorApiTest
 */
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Output;

/** The program is a text file because javac always warns of its module. */
public class VectorApiTest {
    public static void main(String[] args) throws Exception {
        String module = "--add-modules=jdk.incubator.vector";
        Path folder = Files.createTempDirectory(Path.of(""), "vectors").toAbsolutePath();
        Path source = Files.copy(Path.of(System.getProperty("test.src"), "Vectors.java.txt"), folder.resolve("Vectors.java"));
        String javac = Machine.jdk().resolve("bin/javac").toString();
        Output.of(javac, module, "-cp", System.getProperty("test.class.path"), source.toString()).assertSuccess();
        for (Path jdk : Machine.jdks()) {
            Launch launch = Launch.of("Vectors").classPath(folder.toString()).jdk(jdk).flags(module);
            Rows.check(source, Rows.featureOf(jdk) < 25 ? List.of(launch.compareOn("cpu:mirrored")) : launch.compareOnEachDevice(), jdk);
        }
    }
}
