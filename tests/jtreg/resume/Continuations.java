import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.IntStream;

/** Reaches the agent's continuations without a kernel, in a JVM that has the agent. */
final class Continuations {
    private static final Pattern INSTRUCTION = Pattern.compile(" +(\\d+): ([a-z].*)");

    record Instruction(int bci, String text) {
        boolean isCall() {
            return text.startsWith("invoke") && !text.contains("<init>");
        }
    }

    record Code(Class<?> owner, String name, String descriptor, List<Instruction> instructions) {
        /** Zero if the agent says that it cannot resume the method. */
        long address() {
            return (Long) call("ResumePoint", "find", null, owner, name, descriptor);
        }

        int bciOf(String part) {
            return instructions.stream().filter(each -> each.text().contains(part)).findFirst().orElseThrow().bci();
        }
    }

    static {
        IntStream.range(0, 2).parallel().sum(); // The agent defines its classes at the first parallel stream.
    }

    private Continuations() {}

    /** The methods that have code, constructors apart, as javap lists them. */
    static List<Code> methodsOf(Class<?> owner) {
        StringWriter listing = new StringWriter();
        String file = owner.getResource("/" + owner.getName().replace('.', '/') + ".class").toString();
        ToolProvider.findFirst("javap").orElseThrow().run(new PrintWriter(listing), new PrintWriter(listing), "-c", "-p", "-s", file);
        List<Code> methods = new ArrayList<>();
        String previous = "";
        for (String line : listing.toString().lines().toList()) {
            Matcher instruction = INSTRUCTION.matcher(line);
            if (line.startsWith("    descriptor: (")) {
                String head = previous.split("\\(")[0];
                methods.add(new Code(owner, head.substring(head.lastIndexOf(' ') + 1), line.trim().split(" ")[1], new ArrayList<>()));
            } else if (instruction.matches()) {
                int bci = Integer.parseInt(instruction.group(1));
                methods.get(methods.size() - 1).instructions().add(new Instruction(bci, instruction.group(2)));
            }
            previous = line;
        }
        methods.removeIf(code -> code.instructions().isEmpty() || code.name().equals(owner.getName()) || code.name().equals("{};"));
        return methods;
    }

    static Code method(Class<?> owner, String name) {
        return methodsOf(owner).stream().filter(code -> code.name().equals(name)).findFirst().orElseThrow();
    }

    /** Makes, verifies and links a continuation, and lets it go again. */
    static void define(long method, int bci, boolean calling) {
        call("ResumePoint", "define", null, method, bci, calling);
    }

    /** A frame with these locals by slot, where null is a dead one, and these operands of one slot each. */
    static Runnable frame(Runnable caller, Code code, int position, List<?> locals, Object... stack) throws ReflectiveOperationException {
        Object point = call("ResumePoint", "at", null, code.owner(), code.address(), position);
        Constructor<?> constructor = Class.forName("sunda.runtime.ResumeFrame").getDeclaredConstructors()[0];
        constructor.setAccessible(true);
        Runnable frame = (Runnable) constructor.newInstance(point, caller);
        for (int slot = 0; slot < locals.size(); slot++) set(frame, slot, locals.get(slot));
        for (int slot = 0; slot < stack.length; slot++) set(frame, ~slot, stack[slot]);
        return frame;
    }

    private static void set(Runnable frame, int slot, Object value) {
        if (value instanceof Integer number) {
            call("ResumeFrame", "set", frame, slot, 5, (long) number);
        } else if (value instanceof Long number) {
            call("ResumeFrame", "set", frame, slot, 6, number);
        } else if (value != null) {
            call("ResumeFrame", "set", frame, slot, value);
        }
    }

    private static Object call(String className, String name, Object receiver, Object... arguments) {
        try {
            Method method = Arrays.stream(Class.forName("sunda.runtime." + className).getDeclaredMethods())
                    .filter(each -> each.getName().equals(name) && each.getParameterCount() == arguments.length).findFirst().orElseThrow();
            method.setAccessible(true);
            return method.invoke(receiver, arguments);
        } catch (InvocationTargetException e) {
            throw (Error) e.getCause();
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }
}
