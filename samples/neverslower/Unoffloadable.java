package neverslower;

import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.zip.CRC32;

/** Usage: Unoffloadable range|set CALLS ITEMS. Each item calls native code; a set is not even a source that Sunda knows. */
public final class Unoffloadable {
    private static final byte[] TEXT = "No device can run this. ".repeat(400).getBytes(StandardCharsets.UTF_8);

    private Unoffloadable() {}

    private static long checksum(int item) {
        CRC32 crc = new CRC32();
        crc.update(TEXT, item % 100, TEXT.length - 100);
        return crc.getValue();
    }

    public static void main(String[] args) {
        int calls = Integer.parseInt(args[1]);
        int items = Integer.parseInt(args[2]);
        Set<Integer> set = new HashSet<>();
        for (int i = 0; i < items && args[0].equals("set"); i++) set.add(i);
        long total = 0;
        for (int call = 0; call < calls; call++) {
            total += set.isEmpty()
                    ? IntStream.range(0, items).parallel().mapToLong(Unoffloadable::checksum).sum()
                    : set.parallelStream().mapToLong(Unoffloadable::checksum).sum();
        }
        System.out.println(total);
    }
}
