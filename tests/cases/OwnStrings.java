// expect: offload
// Strings that items build, in Latin-1 and beyond. Some items throw in the middle of a concatenation.
import java.util.Locale;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

public class OwnStrings {
    static final String[] WORDS = {"alpha", "Beta gamma", "\u00dcn\u00ef", "\u03b4\u03ad", "", null};

    record Share(int parts) {
        @Override
        public String toString() {
            return parts == 1 ? null : Integer.toString(1000 / parts);
        }
    }

    static void show(IntFunction<String> item) {
        System.out.println(IntStream.range(0, 3000).parallel().mapToObj(item).toList().hashCode());
    }

    public static void main(String[] args) {
        show(i -> "n=" + (i - 9) + ':' + (Long.MIN_VALUE >> i) + WORDS[i % 6] + (i % 2 == 0) + (byte) i + "\u00e9");
        show(i -> {
            try {
                return i + "/" + new Share(i % 1000) + ".";
            } catch (ArithmeticException none) {
                return "none";
            }
        });
        show(i -> new StringBuilder(WORDS[i % 5]).append(i).reverse().substring(1));
        show(i -> WORDS[i % 2].toUpperCase(Locale.ROOT).concat(WORDS[i % 2].toLowerCase()));
        String[] lines = {"a,b", ",a,,b,,", "", ",,", "plain", "\u03b4,\u03ad", "1.5.x"};
        show(i -> {
            String[] parts = lines[i % 7].split(i % 2 == 0 ? "," : "\\.");
            return parts.length == 0 ? null : parts[i % parts.length] + parts.length;
        });
    }
}
