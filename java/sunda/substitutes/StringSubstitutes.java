package sunda.substitutes;

import java.util.Locale;
import jdk.internal.misc.Unsafe;

/** A hash code without the store that caches it, so that a look-up writes nothing; and short forms of other methods, for ASCII. */
public final class StringSubstitutes {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long HASH = UNSAFE.objectFieldOffset(String.class, "hash");

    private StringSubstitutes() {
    }

    public static int hashCode(String text) {
        int hash = UNSAFE.getInt(text, HASH);
        if (hash == 0) {
            for (int i = 0; i < text.length(); i++) hash = 31 * hash + text.charAt(i);
        }
        return hash;
    }

    public static String toUpperCase(String text, Locale locale) {
        return isPlain(text, locale) ? withOtherCase(text, 'a') : text.toUpperCase(locale);
    }

    public static String toLowerCase(String text, Locale locale) {
        return isPlain(text, locale) ? withOtherCase(text, 'A') : text.toLowerCase(locale);
    }

    /** At one character, perhaps escaped. The JDK's own short cut for that goes through a list. */
    public static String[] split(String text, String regex) {
        boolean isEscaped = regex.length() == 2 && regex.charAt(0) == '\\';
        char mark = regex.length() == 1 || isEscaped ? regex.charAt(regex.length() - 1) : Character.MAX_VALUE;
        if (mark > Byte.MAX_VALUE || isEscaped != isSpecial(mark)) return text.split(regex);
        int end = text.length();
        while (end > 0 && text.charAt(end - 1) == mark) end--;
        int count = end > 0 || text.isEmpty() ? 1 : 0;
        for (int i = 0; i < end; i++) count += text.charAt(i) == mark ? 1 : 0;
        String[] parts = new String[count];
        for (int k = 0, start = 0; k < count; k++) {
            int stop = start;
            while (stop < end && text.charAt(stop) != mark) stop++;
            parts[k] = text.substring(start, stop);
            start = stop + 1;
        }
        return parts;
    }

    private static boolean isSpecial(char mark) {
        return switch (mark) {
            case '.', '$', '|', '(', ')', '[', '{', '^', '?', '*', '+', '\\' -> true;
            default -> false;
        };
    }

    /** Turkish and Azerbaijani have other cases of the letter i. */
    private static boolean isPlain(String text, Locale locale) {
        int bits = 0;
        for (int i = 0; i < text.length(); i++) bits |= text.charAt(i);
        return bits <= Byte.MAX_VALUE && locale != null && !locale.getLanguage().equals("tr") && !locale.getLanguage().equals("az");
    }

    /** Changes the alphabet that begins with this letter. */
    private static String withOtherCase(String text, char first) {
        byte[] letters = new byte[text.length()];
        boolean changes = false;
        for (int i = 0; i < letters.length; i++) {
            char letter = text.charAt(i);
            boolean isOfAlphabet = letter >= first && letter <= first + 'z' - 'a';
            letters[i] = (byte) (isOfAlphabet ? letter ^ 'a' ^ 'A' : letter);
            changes |= isOfAlphabet;
        }
        return changes ? ofAscii(letters, 0) : text;
    }

    /** The other constructors bring in a decoder, or the code for two bytes a character. */
    @SuppressWarnings("deprecation")
    static String ofAscii(byte[] text, int start) {
        return new String(text, 0, start, text.length - start);
    }
}
