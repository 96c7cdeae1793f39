// expect: offload
// A recursion that ends by calling itself gives the JVM's answer where it is deep, throws, is caught, or never ends.
import java.util.Arrays;
import java.util.stream.IntStream;

public class TreeDescents {
    static final class Node {
        Node left;
        Node right;
        int key;

        int find(int wanted, int steps) {
            if (left == null) return 1000 / key + steps;
            return wanted < key ? left.find(wanted, steps + 1) : right.find(wanted - 1, steps + 2);
        }

        int findOrUp(int wanted) {
            if (left == null) return 1000 / key;
            try {
                return (wanted < key ? left : right).findOrUp(wanted);
            } catch (ArithmeticException e) {
                return -key;
            }
        }
    }

    static Node tree(int from, int to) {
        Node node = new Node();
        node.key = (from + to) / 2;
        if (to - from > 1) {
            node.left = tree(from, node.key);
            node.right = tree(node.key, to);
        }
        return node;
    }

    static int findOrFail(Node root, int wanted) {
        try {
            return root.find(wanted, 0);
        } catch (ArithmeticException | StackOverflowError e) {
            return e instanceof StackOverflowError ? -2 : -1;
        }
    }

    public static void main(String[] args) {
        Node low = tree(0, 32);
        Node root = tree(0, 5000);
        System.out.println(Arrays.hashCode(IntStream.range(0, 5000).parallel().map(i -> low.findOrUp(i)).toArray()));
        Node deep = root;
        for (int i = 0; i < 200; i++) {
            Node above = new Node();
            above.left = above.right = deep;
            deep = above;
        }
        Node circle = new Node();
        circle.left = circle.right = circle;
        Node[] roots = new Node[5000];
        Arrays.fill(roots, root);
        roots[77] = deep;
        roots[4000] = circle;
        System.out.println(Arrays.hashCode(IntStream.range(0, 5000).parallel().map(i -> findOrFail(roots[i], i)).toArray()));
    }
}
