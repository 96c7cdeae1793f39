package java.util.stream;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
import jdk.internal.misc.Unsafe;
import sunda.runtime.Fields;

/**
 * A source that has no positions, such as a set or a map's view, copied into an array. The stock tasks do that, so their tree of nodes is
 * that of the stock stream's leaves. This spliterator only shows the tree.
 */
final class SundaDrain implements Spliterator<Object> {
    static final Class<?> OF_ITERATOR = Spliterators.spliterator(Set.of(), 0).getClass();

    private static final long MOST_ELEMENTS = Math.min(Runtime.getRuntime().maxMemory() >> 6, Integer.MAX_VALUE >> 1);
    /** Their spliterators only hand out what exists already. Another could reuse one object, or read what the items write. */
    private static final Set<String> HOSTS = Set.of("java.util.HashMap", "java.util.TreeMap", "java.util.IdentityHashMap",
            "java.util.WeakHashMap", "java.util.LinkedList", "java.util.ArrayDeque", "java.util.PriorityQueue", "java.util.BitSet",
            "java.util.concurrent.ConcurrentHashMap", "java.util.concurrent.ConcurrentSkipListMap", "java.lang.StringLatin1",
            "java.lang.StringUTF16", "java.util.stream.Nodes", "java.util.stream.SpinedBuffer");
    private static final String OF_UNMODIFIABLE_MAP =
            "java.util.Collections$UnmodifiableMap$UnmodifiableEntrySet$UnmodifiableEntrySetSpliterator";
    private static final String[] OWNER_FIELDS = {"map", "tree", "this$0"};

    private Node<?> node;

    private SundaDrain(Node<?> node) {
        this.node = node;
    }

    /** The stock stream copies the elements of any collection's iterator into arrays too. */
    static boolean knows(Spliterator<?> source) {
        Class<?> type = source.getClass();
        if (type.getClassLoader() != null) {
            return isOfNumbers(source) && source.estimateSize() != Long.MAX_VALUE;
        } else if (source.estimateSize() == Long.MAX_VALUE) {
            return false;
        } else if (source instanceof Streams.ConcatSpliterator<?, ?> both) {
            return knowsPart(both.aSpliterator) && knowsPart(both.bSpliterator);
        } else if (type.getName().equals(OF_UNMODIFIABLE_MAP)) {
            return knowsPart(Fields.reference(source, "s"));
        }
        return type == OF_ITERATOR
                ? Fields.reference(source, "collection") != null && source.hasCharacteristics(SIZED)
                : HOSTS.contains(type.getNestHost().getName());
    }

    /** A library's collection of numbers, which has no object to reuse. */
    private static boolean isOfNumbers(Spliterator<?> source) {
        try {
            Class<?> owner = source instanceof Spliterator.OfPrimitive ? source.getClass().getEnclosingClass() : null;
            return owner != null && (Collection.class.isAssignableFrom(owner) || Map.class.isAssignableFrom(owner));
        } catch (LinkageError e) {
            return false; // A shrinker has removed or changed that class.
        }
    }

    private static boolean knowsPart(Spliterator<?> part) {
        return SundaOrigin.knows(part) ? SundaOrigin.runsNoCode(part) : knows(part);
    }

    /** Empties the spliterator. Null, with nothing done, if the copy would be too large. */
    static SundaOrigin drain(Spliterator<?> source) {
        if (source.estimateSize() > MOST_ELEMENTS) {
            return null;
        }
        StreamShape shape = source instanceof Spliterator.OfInt ? StreamShape.INT_VALUE
                : source instanceof Spliterator.OfLong ? StreamShape.LONG_VALUE
                : source instanceof Spliterator.OfDouble ? StreamShape.DOUBLE_VALUE : StreamShape.REFERENCE;
        List<SundaOrigin.Watch> watches = new ArrayList<>();
        watch(source, watches);
        AbstractPipeline<?, Object, ?> head = SundaReplay.head(shape, 0);
        Node<Object> tree = head.evaluateToNode(head, source, false, Nodes.castingArray());
        Node<Object> flat = SundaReplay.flatten(shape, tree, Nodes.castingArray());
        Object array = flat instanceof Node.OfPrimitive<?, ?, ?, ?, ?> numbers
                ? numbers.asPrimitiveArray()
                : flat.asArray(Nodes.castingArray());
        return new SundaOrigin(new SundaDrain(tree), SundaOrigin.indexed(array, 0, (int) tree.count()), watches);
    }

    /** Finds the collections whose changes the spliterator would complain of. */
    private static void watch(Spliterator<?> source, List<SundaOrigin.Watch> watches) {
        if (source instanceof Streams.ConcatSpliterator<?, ?> both) {
            watch(both.aSpliterator, watches);
            watch(both.bSpliterator, watches);
        } else if (source.getClass().getName().equals(OF_UNMODIFIABLE_MAP)) {
            watch(Fields.reference(source, "s"), watches);
        } else if (SundaOrigin.knows(source)) {
            SundaOrigin part = SundaOrigin.of(source);
            watches.addAll(part == null ? List.of() : part.watches);
        } else if (source.getClass().getClassLoader() == null && Fields.has(source.getClass(), "expectedModCount")) {
            for (String name : OWNER_FIELDS) {
                if (Fields.has(source.getClass(), name)) {
                    long offset = Unsafe.getUnsafe().objectFieldOffset(Fields.typeOf(source, name), "modCount");
                    watches.add(new SundaOrigin.Watch(Fields.reference(source, name), offset, Fields.intOf(source, "expectedModCount")));
                }
            }
        }
    }

    @Override
    public Spliterator<Object> trySplit() {
        if (node.getChildCount() == 0) {
            return null;
        }
        SundaDrain left = new SundaDrain(node.getChild(0));
        node = node.getChild(1);
        return left;
    }

    @Override
    public long estimateSize() {
        return node.count();
    }

    @Override
    public int characteristics() {
        return ORDERED | SIZED | SUBSIZED;
    }

    @Override
    public boolean tryAdvance(Consumer<? super Object> action) {
        throw new UnsupportedOperationException("the elements are in the array");
    }
}
