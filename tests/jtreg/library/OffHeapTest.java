/*
 * @test
 * @summary Direct buffers run on a device, also as several views of one memory
 * @library /lib
 * @build sunda.test.* Rows
 * @run main OffHeapTest
 */
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;

public class OffHeapTest {
    static class Program {
        static ByteBuffer allocate(int bytesEach) {
            return ByteBuffer.allocateDirect(bytesEach * Rows.SIZE + 8).order(ByteOrder.nativeOrder());
        }

        public static void main(String[] args) throws IOException {
            ByteBuffer bytes = allocate(8);
            DoubleBuffer doubles = bytes.asDoubleBuffer();
            DoubleBuffer shifted = doubles.slice(1, Rows.SIZE);
            IntBuffer ints = bytes.asIntBuffer();
            FloatBuffer swapped = allocate(4).order(ByteOrder.BIG_ENDIAN).asFloatBuffer();
            IntBuffer odd = allocate(4).position(1).asIntBuffer();
            Rows.items().forEach(i -> doubles.put(i + 1, doubles.get(i + 1) + i / 7.0)); // device
            Rows.show("two views", Rows.items().mapToDouble(i -> doubles.put(i + 1, -i).get(i + 1) + twice(shifted, doubles, i))); // device
            Rows.show("two types", Rows.items().map(i -> ints.get(2 * i + 1) ^ bits(doubles, ints, i))); // device
            Rows.items().forEach(i -> swapped.put(i, (float) doubles.get(i))); // device
            Rows.items().forEach(i -> odd.put(i, bytes.getInt(3 * i))); // device
            Rows.items().forEach(i -> bytes.putLong(8 * i + 3, i * 0x9E3779B97F4A7C15L)); // device
            Rows.show("slices", Rows.items().map(i -> sum(bytes.slice(i, 8 + i % 9)))); // device
            Rows.show("outside", Rows.items().map(i -> storeThenRead(ints, i, i % 1000 == 0 ? -i : i))); // resumes
            Rows.show("buffers", bytes.hashCode() + " " + swapped.hashCode() + " " + odd.hashCode());

            IntBuffer[] rows = {ints, ints.slice(5, Rows.SIZE)};
            Rows.show("one of many", Rows.items().map(i -> rows[i & 1].get(i))); // not device
            Path file = Files.write(Files.createTempFile(Path.of(""), "mapped", ".bin"), new byte[4 * Rows.SIZE]);
            try (FileChannel channel = FileChannel.open(file)) {
                IntBuffer mapped = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size()).asIntBuffer();
                Rows.show("mapped", Rows.items().map(i -> i + mapped.get(i))); // not device
            }
        }

        static double twice(DoubleBuffer view, DoubleBuffer whole, int i) {
            view.put(i, 2 * view.get(i) + 0.1);
            return whole.get(i + 1);
        }

        static int bits(DoubleBuffer doubles, IntBuffer ints, int i) {
            doubles.put(i, Math.sqrt(i));
            return ints.get(2 * i + 1);
        }

        static int sum(ByteBuffer part) {
            int sum = 0;
            while (part.hasRemaining()) sum += part.get();
            return sum;
        }

        static int storeThenRead(IntBuffer ints, int i, int index) {
            ints.put(i, ints.get(i) + 1);
            try {
                return ints.get(index);
            } catch (IndexOutOfBoundsException e) {
                return ints.get(i);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Rows.check(Program.class);
    }
}
