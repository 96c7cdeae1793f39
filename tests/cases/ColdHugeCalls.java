// expect: offload
// A cold call that would swamp the kernel keeps no other item from the device.
import java.math.BigInteger;
import java.util.stream.IntStream;

public class ColdHugeCalls {
    record Leaf(int a) {
        Leaf {
            a = (a * 31 + (a >> 3) ^ a * a) + (a * 17 + (a >> 5) ^ a * 3) + (a * 13 + (a >> 7) ^ a * 5) + (a * 11 + (a >> 9) ^ a * 7);
        }
    }

    record Twig(int a) {
        Twig {
            a = new Leaf(new Leaf(new Leaf(new Leaf(new Leaf(new Leaf(a).a).a).a).a).a).a;
        }
    }

    record Branch(int a) {
        Branch {
            a = new Twig(new Twig(new Twig(new Twig(new Twig(new Twig(a).a).a).a).a).a).a;
        }
    }

    record Bough(int a) {
        Bough {
            a = new Branch(new Branch(new Branch(new Branch(new Branch(new Branch(a).a).a).a).a).a).a;
        }
    }

    record Tree(int a) {
        Tree {
            a = new Bough(new Bough(new Bough(new Bough(new Bough(new Bough(a).a).a).a).a).a).a;
        }
    }

    public static void main(String[] args) {
        System.out.println(IntStream.range(0, 5000).parallel().mapToLong(i -> i % 1000 == 7 ? new Tree(i).a() : i).sum());
        System.out.println(IntStream.range(0, 5000).parallel()
                .mapToLong(i -> i % 1000 == 7 ? BigInteger.valueOf(i).pow(9).bitCount() : i).sum());
    }
}
