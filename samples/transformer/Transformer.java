import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/**
 * A decoder with seeded random weights of four bits, in a mapped file, written as single-file LLM programs are. Needs JDK 25:
 * {@code java --add-modules jdk.incubator.vector Transformer.java small|full [TOKENS]}. It prints its tokens, and on stderr the time
 * that each of the second half took.
 */
public final class Transformer {
    private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
    private static final int HEAD = 64;
    /** A block has a scale of two bytes, and then this many weights. */
    private static final int BLOCK = 32;
    private static final int BLOCK_BYTES = 2 + BLOCK / 2;

    private final int width;
    private final Matrix words;
    private final Layer[] layers;

    private record Matrix(MemorySegment blocks, int rows, int columns) {
        float[] times(float[] in) {
            float[] out = new float[rows];
            IntStream.range(0, rows).parallel().forEach(row -> out[row] = dot(row, in));
            return out;
        }

        float dot(int row, float[] in) {
            FloatVector total = FloatVector.zero(FLOATS);
            long at = (long) row * (columns / BLOCK) * BLOCK_BYTES;
            for (int column = 0; column < columns; column += BLOCK, at += BLOCK_BYTES) {
                float scale = Float.float16ToFloat(blocks.get(ValueLayout.JAVA_SHORT_UNALIGNED, at));
                ByteVector pairs = ByteVector.fromMemorySegment(ByteVector.SPECIES_128, blocks, at + 2, ByteOrder.LITTLE_ENDIAN);
                FloatVector low = products(pairs.and((byte) 15), in, column);
                FloatVector high = products(pairs.lanewise(VectorOperators.LSHR, 4), in, column + BLOCK / 2);
                total = low.add(high).fma(FloatVector.broadcast(FLOATS, scale), total);
            }
            return total.reduceLanes(VectorOperators.ADD);
        }

        static FloatVector products(ByteVector nibbles, float[] in, int first) {
            ByteVector weights = nibbles.sub((byte) 8);
            FloatVector sum = FloatVector.zero(FLOATS);
            for (int part = 0; part < BLOCK / 2 / FLOATS.length(); part++) {
                sum = sum.add(FloatVector.fromArray(FLOATS, in, first + part * FLOATS.length()).mul(weights.castShape(FLOATS, part)));
            }
            return sum;
        }
    }

    private record Layer(Matrix query, Matrix key, Matrix value, Matrix mix, Matrix gate, Matrix up, Matrix down, float[][] keys,
            float[][] values) {
    }

    private Transformer(MemorySegment file, int width, int depth, int vocabulary, int tokens) {
        this.width = width;
        long[] used = {0};
        words = next(file, used, vocabulary, width);
        layers = new Layer[depth];
        Arrays.setAll(layers, k -> new Layer(next(file, used, width, width), next(file, used, width, width), next(file, used, width, width),
                next(file, used, width, width), next(file, used, 4 * width, width), next(file, used, 4 * width, width),
                next(file, used, width, 4 * width), new float[tokens][], new float[tokens][]));
    }

    private static Matrix next(MemorySegment file, long[] used, int rows, int columns) {
        long bytes = (long) rows * columns / BLOCK * BLOCK_BYTES;
        used[0] += bytes;
        return new Matrix(file.asSlice(used[0] - bytes, bytes), rows, columns);
    }

    private static float[] normalised(float[] x) {
        float squares = 1e-5f;
        for (float value : x) squares += value * value / x.length;
        float[] out = new float[x.length];
        for (int i = 0; i < x.length; i++) out[i] = x[i] / (float) Math.sqrt(squares);
        return out;
    }

    private float[] attend(Layer layer, float[] query, int position) {
        float[] out = new float[width];
        IntStream.range(0, width / HEAD).parallel().forEach(head -> {
            float total = 0;
            for (int earlier = 0; earlier <= position; earlier++) {
                float score = 0;
                for (int i = head * HEAD; i < (head + 1) * HEAD; i++) score += query[i] * layer.keys[earlier][i];
                float weight = (float) Math.exp(score / HEAD);
                total += weight;
                for (int i = head * HEAD; i < (head + 1) * HEAD; i++) out[i] += weight * layer.values[earlier][i];
            }
            for (int i = head * HEAD; i < (head + 1) * HEAD; i++) out[i] /= total;
        });
        return out;
    }

    private int follow(int token, int position) {
        float[] x = new float[width];
        SplittableRandom embedding = new SplittableRandom(token * 1000L + position);
        for (int i = 0; i < width; i++) x[i] = embedding.nextFloat() - 0.5f;
        for (Layer layer : layers) {
            float[] in = normalised(x);
            layer.keys[position] = layer.key.times(in);
            layer.values[position] = layer.value.times(in);
            float[] attended = layer.mix.times(attend(layer, layer.query.times(in), position));
            for (int i = 0; i < width; i++) x[i] += attended[i];
            in = normalised(x);
            float[] gate = layer.gate.times(in);
            float[] hidden = layer.up.times(in);
            for (int i = 0; i < hidden.length; i++) hidden[i] *= gate[i] / (1 + Math.abs(gate[i]));
            float[] change = layer.down.times(hidden);
            for (int i = 0; i < width; i++) x[i] += change[i];
        }
        float[] scores = words.times(normalised(x));
        int best = 0;
        for (int i = 1; i < scores.length; i++) best = scores[i] > scores[best] ? i : best;
        return best;
    }

    private static void writeWeights(Path path, long blocks, int width) throws IOException {
        SplittableRandom random = new SplittableRandom(1);
        ByteBuffer buffer = ByteBuffer.allocate(BLOCK_BYTES << 16).order(ByteOrder.LITTLE_ENDIAN);
        try (FileChannel channel = FileChannel.open(path, StandardOpenOption.WRITE)) {
            for (long left = blocks; left > 0; buffer.clear()) {
                for (; left > 0 && buffer.hasRemaining(); left--) {
                    buffer.putShort(Float.floatToFloat16((random.nextBoolean() ? 0.2f : -0.2f) / (float) Math.sqrt(width)));
                    buffer.putLong(random.nextLong()).putLong(random.nextLong());
                }
                for (buffer.flip(); buffer.hasRemaining();) channel.write(buffer);
            }
        }
    }

    public static void main(String[] args) throws IOException {
        if (args.length == 0 || !args[0].matches("small|full")) throw new IllegalArgumentException("usage: small|full [TOKENS]");
        boolean full = args[0].equals("full");
        int width = full ? 2048 : 256;
        int depth = full ? 16 : 2;
        int vocabulary = full ? 128_000 : 4000;
        int tokens = args.length > 1 ? Integer.parseInt(args[1]) : 200;
        Path path = Files.createTempFile("weights", ".bin");
        try {
            writeWeights(path, ((long) vocabulary + 16L * depth * width) * width / BLOCK, width);
            try (FileChannel channel = FileChannel.open(path)) {
                MemorySegment file = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), Arena.ofAuto());
                Transformer model = new Transformer(file, width, depth, vocabulary, tokens);
                int[] text = new int[tokens + 1];
                long half = 0;
                for (int position = 0; position < tokens; position++) {
                    if (position == tokens / 2) half = System.nanoTime();
                    text[position + 1] = model.follow(text[position], position);
                }
                double millis = (System.nanoTime() - half) / 1e6 / (tokens - tokens / 2);
                System.err.printf("%.2f ms a token, for %d MB%n", millis, channel.size() >> 20);
                System.out.println(Arrays.toString(text));
            }
        } finally {
            Files.delete(path);
        }
    }
}
