/*
 * @test
 * @summary Kernels are kept from run to run of one build, and a damaged or shared cache costs only a compilation
 * @library /lib
 * @build sunda.test.*
 * @run main CacheTest
 */

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Machine;

public class CacheTest {
    static class Program {
        public static void main(String[] args) {
            System.out.println(IntStream.range(0, 9999).parallel().map(i -> i * i).sum());
        }
    }

    static List<Path> entries(Path folder) throws Exception {
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file -> file.getFileName().toString().startsWith("llvmcache-")).toList();
        }
    }

    /** The library with another build id, which is in a note near its start. */
    static Path anotherBuild() throws Exception {
        byte[] library = Files.readAllBytes(Machine.agent());
        int note = new String(library, 0, 4096, StandardCharsets.ISO_8859_1).indexOf("\3\0\0\0GNU\0");
        Check.that(note > 0, "the library has no build id");
        library[note + 8]++;
        return Files.write(Path.of("another.so").toAbsolutePath(), library);
    }

    public static void main(String[] args) throws Exception {
        Path folder = Path.of("kept kernels").toAbsolutePath();
        Launch launch = Launch.of(Program.class).switches("GPUOffloadCache=" + folder);
        launch.compareOn("cpu").assertEachSiteOffloaded();
        Check.equal(1, entries(folder).size(), "entries");
        Path entry = entries(folder).get(0);
        Check.equal("rw-------", PosixFilePermissions.toString(Files.getPosixFilePermissions(entry)), "permissions");
        byte[] whole = Files.readAllBytes(entry);
        Object written = Files.getAttribute(entry, "unix:ino");

        launch.compareOn("cpu").assertEachSiteOffloaded();
        Check.equal(List.of(entry), entries(folder), "entries after a second run");
        Check.equal(written, Files.getAttribute(entry, "unix:ino"), "the file, which a compilation would replace");

        Files.write(entry, Arrays.copyOf(whole, whole.length / 2));
        launch.compareOn("cpu").assertEachSiteOffloaded();
        Check.that(Arrays.equals(whole, Files.readAllBytes(entry)), "a damaged entry is made again");

        Launch.of(Program.class).switches("GPUOffloadCache=" + folder).agent(anotherBuild()).compareOn("cpu").assertEachSiteOffloaded();
        Check.equal(2, entries(folder).size(), "entries after a run of another build");

        for (Path each : entries(folder)) Files.delete(each);
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwxrwx"));
        launch.compareOn("cpu").assertEachSiteOffloaded();
        Check.equal(List.of(), entries(folder), "entries in a folder that others can write");
    }
}
