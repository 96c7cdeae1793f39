package sunda.substitutes;

/**
 * What the compiler inlines for {@code "a" + x + y}. It makes an object for each operand, without a constructor, and those stay in
 * registers. The recipe is that of {@link java.lang.invoke.StringConcatFactory}: the literal text, with a mark for each operand.
 */
public final class Concatenation {
    private static final char MARK = 1;

    private Concatenation() {
    }

    public static String join(String recipe, Operand last) {
        char[] text = new char[last.measure(recipe.length())];
        int end = last.write(recipe, recipe.length(), text, text.length);
        for (int k = 0; k < end; k++) text[k] = recipe.charAt(k);
        return new String(text);
    }

    abstract static class Operand {
        Operand previous;

        /** The length of the whole text. Objects become strings here, from left to right. */
        int measure(int recipeLength) {
            return Math.addExact(previous.measure(recipeLength) - 1, length());
        }

        /** Writes backwards from {@code end}, all but the literal text before the first operand, and returns the length of that. */
        int write(String recipe, int recipeEnd, char[] text, int end) {
            int from = recipeEnd - 1;
            int to = end;
            for (char literal; (literal = recipe.charAt(from)) != MARK; from--) text[--to] = literal;
            return previous.write(recipe, from, text, writeBefore(text, to));
        }

        abstract int length();

        /** Returns where it begins. */
        abstract int writeBefore(char[] text, int end);
    }

    static final class None extends Operand {
        @Override
        int measure(int recipeLength) {
            return recipeLength;
        }

        @Override
        int write(String recipe, int recipeEnd, char[] text, int end) {
            return end;
        }

        @Override
        int length() {
            return 0;
        }

        @Override
        int writeBefore(char[] text, int end) {
            return end;
        }
    }

    abstract static class Digits extends Operand {
        abstract long number();

        @Override
        final int length() {
            int length = number() < 0 ? 2 : 1;
            for (long rest = number() / 10; rest != 0; rest /= 10) length++;
            return length;
        }

        @Override
        final int writeBefore(char[] text, int end) {
            int at = end;
            long rest = number();
            do {
                text[--at] = (char) ('0' + Math.abs(rest % 10));
                rest /= 10;
            } while (rest != 0);
            if (number() < 0) text[--at] = '-';
            return at;
        }
    }

    static final class OfInt extends Digits {
        int value;

        @Override
        long number() {
            return value;
        }
    }

    static final class OfLong extends Digits {
        long value;

        @Override
        long number() {
            return value;
        }
    }

    static final class OfChar extends Operand {
        char value;

        @Override
        int length() {
            return 1;
        }

        @Override
        int writeBefore(char[] text, int end) {
            text[end - 1] = value;
            return end - 1;
        }
    }

    abstract static class Text extends Operand {
        private String string;

        abstract String convert();

        @Override
        final int length() {
            string = convert();
            return string.length();
        }

        @Override
        final int writeBefore(char[] text, int end) {
            int start = end - string.length();
            for (int k = start; k < end; k++) text[k] = string.charAt(k - start);
            return start;
        }
    }

    static final class OfBoolean extends Text {
        boolean value;

        @Override
        String convert() {
            return String.valueOf(value);
        }
    }

    static final class OfFloat extends Text {
        float value;

        @Override
        String convert() {
            return String.valueOf(value);
        }
    }

    static final class OfDouble extends Text {
        double value;

        @Override
        String convert() {
            return String.valueOf(value);
        }
    }

    static final class OfObject extends Text {
        Object value;

        @Override
        String convert() {
            String converted = value == null ? null : value.toString();
            return converted == null ? "null" : converted;
        }
    }
}
