/*
 * @test
 * @summary Direct buffers run on a device, also as several views of one memory, and so do files and plain addresses
 * @library /lib
 * @build sunda.test.* Rows
 * @compile -XDignore.symbol.file OffHeapTest.java
 * @run main OffHeapTest
 */
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import sun.misc.Unsafe;

public class OffHeapTest {
    static class Program {
        static final int WIDTH = 4;
        static final Unsafe MEMORY = unsafe();

        static Unsafe unsafe() {
            try {
                Field field = Unsafe.class.getDeclaredField("theUnsafe");
                field.setAccessible(true);
                return (Unsafe) field.get(null);
            } catch (ReflectiveOperationException e) {
                throw new AssertionError(e);
            }
        }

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
            FloatBuffer floats = bytes.asFloatBuffer();
            Rows.show("two types of one size", Rows.items().map(i -> bits(floats, ints, i))); // device
            Rows.items().forEach(i -> swapped.put(i, (float) doubles.get(i))); // device
            Rows.items().forEach(i -> odd.put(i, bytes.getInt(3 * i))); // device
            Rows.items().forEach(i -> bytes.putLong(8 * i + 3, i * 0x9E3779B97F4A7C15L)); // device
            Rows.show("slices", Rows.items().map(i -> sum(bytes.slice(i, 8 + i % 9)))); // device
            Rows.show("outside", Rows.items().map(i -> storeThenRead(ints, i, i % 1000 == 0 ? -i : i))); // resumes
            Rows.show("buffers", bytes.hashCode() + " " + swapped.hashCode() + " " + odd.hashCode());

            IntBuffer[] rows = {ints, ints.slice(5, Rows.SIZE)};
            Rows.show("one of many", Rows.items().map(i -> rows[i & 1].get(i))); // device
            for (int k = 0; k < rows.length; k++) {
                int current = k;
                Rows.items().forEach(i -> rows[current].put(i, rows[current].get(i) + i)); // device
            }
            Rows.show("the current one", ints.hashCode());
            byAddress();
            files();
            partlyReadFile();
        }

        static void byAddress() {
            long start = MEMORY.allocateMemory(8L * Rows.SIZE);
            Rows.items().forEach(i -> MEMORY.putLong(start + 8L * i, (long) i * i)); // device
            Rows.show("by address", Rows.items().map(i -> MEMORY.getInt(start + 8L * (i * 7 % Rows.SIZE) + 1))); // device
            MEMORY.freeMemory(start);
        }

        static void files() throws IOException {
            Path file = Files.write(Files.createTempFile(Path.of(""), "mapped", ".bin"), new byte[4 * WIDTH * Rows.SIZE]);
            try (FileChannel reader = FileChannel.open(file)) {
                IntBuffer mapped = reader.map(FileChannel.MapMode.READ_ONLY, 0, reader.size()).asIntBuffer();
                for (int round = 1; round < 4; round++) {
                    for (int call = 0; call < 3; call++) showRows(mapped);
                    try (FileChannel writer = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
                        writer.write(ByteBuffer.allocate(4).putInt(0, round), 4000L * round);
                        if (round == 2) showRows(mapped);
                        if (round == 3) writer.map(FileChannel.MapMode.READ_WRITE, 0, 8).putInt(4, 77);
                    }
                }
                showRows(mapped);
                try (FileChannel writer = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
                    IntBuffer out = writer.map(FileChannel.MapMode.READ_WRITE, 0, 4L * Rows.SIZE).asIntBuffer();
                    Rows.items().forEach(i -> out.put(i, 3 * i)); // not device
                    Rows.show("written", mapped.hashCode());
                    writer.truncate(4096);
                }
                Rows.show("what is left", Rows.items().map(i -> mapped.get(i * i & 1023)));
            }
        }

        /** Its holes stand for pages that are still on the disk. */
        static void partlyReadFile() throws IOException {
            Path file = Files.createTempFile(Path.of(""), "sparse", ".bin");
            try (FileChannel writer = FileChannel.open(file, StandardOpenOption.WRITE)) {
                writer.write(ByteBuffer.allocate(4).putInt(0, 7), 200 << 20);
            }
            try (FileChannel reader = FileChannel.open(file)) {
                ByteBuffer mapped = reader.map(FileChannel.MapMode.READ_ONLY, 0, reader.size());
                for (int call = 0; call < 5; call++) {
                    Rows.show("sparse", Rows.items().map(i -> mapped.get((200 << 20) - Integer.bitCount(i)))); // not device
                }
            }
        }

        static void showRows(IntBuffer file) {
            Rows.show("mapped", Rows.items().map(i -> file.get(WIDTH * i) + 3 * file.get(WIDTH * i + 1))); // device
        }

        static double twice(DoubleBuffer view, DoubleBuffer whole, int i) {
            view.put(i, 2 * view.get(i) + 0.1);
            return whole.get(i + 1);
        }

        static int bits(DoubleBuffer doubles, IntBuffer ints, int i) {
            doubles.put(i, Math.sqrt(i));
            return ints.get(2 * i + 1);
        }

        static int bits(FloatBuffer floats, IntBuffer ints, int i) {
            floats.put(i, floats.get(i) + i / 3f);
            return ints.get(i);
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
