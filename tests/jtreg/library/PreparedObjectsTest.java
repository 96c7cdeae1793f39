/*
 * @test
 * @summary Items fill collections that were made for them before the stream, and read them again
 * @library /lib
 * @build sunda.test.* Rows
 * @run main PreparedObjectsTest
 */
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

public class PreparedObjectsTest {
    static final class Stack {
        Link top;
        byte depth;
    }

    record Link(int value, Link below) {}

    static class Program {
        public static void main(String[] args) {
            Stack[] stacks = new Stack[Rows.SIZE];
            Arrays.setAll(stacks, i -> new Stack());
            for (int call = 0; call < 2; call++) Rows.items().forEach(i -> pushAndPop(stacks[i], i)); // device
            Rows.show("stacks", Arrays.stream(stacks).mapToInt(stack -> stack.depth + stack.top.hashCode()));

            List<List<Integer>> lists = new ArrayList<>();
            for (int i = 0; i < Rows.SIZE; i++) lists.add(new ArrayList<>());
            Rows.items().forEach(i -> addSums(lists.get(i), i)); // resumes
            Rows.show("lists", lists.hashCode());

            Random[] generators = new Random[Rows.SIZE];
            Arrays.setAll(generators, Random::new);
            for (int call = 0; call < 2; call++) Rows.show("kept", Rows.items().map(i -> generators[i].nextInt(99))); // device

            Stack[] paired = new Stack[Rows.SIZE];
            Arrays.setAll(paired, i -> i == 1 ? paired[0] : new Stack());
            Rows.items().forEach(i -> pushAndPop(paired[i], i));
            Rows.show("one stack for two items", paired[0].depth + " " + paired[0].top);
        }

        static void pushAndPop(Stack stack, int i) {
            for (int k = 0; k < 3 + i % 4; k++) {
                stack.top = new Link(i + k + stack.depth, stack.top);
                stack.depth += 100;
                if (k % 3 == 2) stack.top = stack.top.below();
            }
        }

        static void addSums(List<Integer> list, int i) {
            list.add(i);
            for (int k = 0; k < i % 14; k++) {
                list.add(list.get(k / 2) + list.size());
                if (i % 1000 == 13 && k == 5) Thread.yield();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Rows.check(Program.class);
    }
}
