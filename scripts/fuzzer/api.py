"""The stream API as templates: every source, stage, terminal and collector, with what each does to steadiness.

Beside the grammar's placeholders and those of sharing.py, a template may have these, filled in from left to right:

    ‹T›, ‹=T›   a function from the element to T; the second has no effects. `?` is any type of object, `*` any type
    ‹>T›        such a function, whose result is the element for the rest of the template
    ‹to T›      the same, with the call of `map`, `mapToInt` or the like around it
    ‹op›, ‹seed›, ‹order›, ‹collector›   for the element; ‹op T› and ‹seed T› are for another type
    ‹E›, ‹S›, ‹s›   the element's type, its stream's class, and that as a method of StreamSupport
    ‹label›     a function from the element to an object that serves as a key
    §i, §j      an int that depends on the element `a` or `b`
    ‹array›, ‹list›, ‹make›   in a source: n elements, and an expression for element `k`

A step's traits say when it may be drawn, and what follows from it. In a pool of one thread, anything may be drawn.

    tree        needs the same leaves in each run; `sequence` needs only the same elements in the same order
    ordered     needs the stream to have an encounter order
    partial     which items run is open, so none before it may have effects
    effects     needs items that may have effects
    statement   has no result
    query       drawn more often in programs that are queries, which have enough items for a device to learn their keys
    solo        only for a pool of one thread
    buffers     may come long after an item's stages, or at once
    throws      the JDK may throw in it
    halves      a source that is split in halves, so that its leaves are known
    salted      a source whose order changes from one JVM to the next
    plain       a stage with a function that any device can run
    passes      a stage that hands on the element that it was given
    keeps       a stage that changes an element's type, but not its value
    barrier     the leaves after it are not the source's
    resizes, multiplies, unorders, orders, sorts   what a stage does to the elements
    cuts        the leaves after it depend on timing, unless the size was known; after `shuffles` the order does too
"""
from dataclasses import dataclass

from .grammar import templates

PRIMITIVE = ("int", "long", "double")
COMPARABLE = ("Integer", "Long", "Double", "String")
VALUES = (*COMPARABLE, "Vec")  # whose hash codes are the same in each run
OBJECTS = (*VALUES, "Cell", "View", "ints", "table")
INTEGRAL = ("int", "long")
ANY = (*PRIMITIVE, *OBJECTS)


@dataclass(frozen=True)
class Step:
    template: str
    weight: float
    takes: tuple[str, ...]
    traits: frozenset[str]
    gives: str | None  # the element after it, if the template's functions do not tell
    index: str | None  # an element's position in a source that has no array


def steps(weight: float, takes: tuple[str, ...], traits: str, text: str, *, gives: str | None = None,
          index: str | None = None) -> list[Step]:
    """The templates share the weight."""
    found = templates(text)
    return [Step(template, weight / len(found), takes, frozenset(traits.split()), gives, index) for template in found]


SOURCES = [
    *steps(60, ("int",), "halves", "IntStream.range(0, n) ¦ IntStream.rangeClosed(0, n - 1)", index="{}"),
    *steps(3, ("int",), "halves", "IntStream.rangeClosed(-5, n - 6)", index="({} + 5)"),
    *steps(3, ("int",), "halves", "IntStream.rangeClosed(n == 0 ? 1 : (1 << 31) - n, n == 0 ? 0 : Integer.MAX_VALUE)",
           index="({} - (1 << 31) + n)"),
    *steps(30, ("long",), "halves", """
        LongStream.range(0, n) ¦ LongStream.rangeClosed(0, n - 1) ¦ LongStream.range(1L << 40, (1L << 40) + n)""",
           index="((int) {})"),
    *steps(25, ("Integer",), "halves", """
        IntStream.range(0, n).boxed() ¦ StreamSupport.stream(IntStream.range(0, n).spliterator(), true)""",
           index="{}.intValue()"),
    *steps(8, ("Integer",), "halves", "StreamSupport.stream(Arrays.spliterator(‹array int›), true)"),
    *steps(15, ("Long",), "halves", "StreamSupport.stream(Arrays.spliterator(‹array long›), true)"),
    *steps(15, ("Double",), "halves", "StreamSupport.stream(Arrays.spliterator(‹array double›), true)"),
    *steps(20, ANY, "halves", """
        Arrays.stream(‹array›) ¦ Arrays.stream(‹array›) ¦ ‹S›.of(‹array›)
        StreamSupport.‹s›(Arrays.spliterator(‹array›), true)"""),
    *steps(4, ANY, "", "Arrays.stream(‹array›, n / 3, n) ¦ Arrays.stream(‹array›, n / 7, n - n / 5)"),
    *steps(1, PRIMITIVE, "halves unorders", "StreamSupport.‹s›(Spliterators.spliterator(‹array›, 0), true)"),
    *steps(1.5, ANY, "", """
        ‹S›.concat(Arrays.stream(‹array›, 0, n / 3), Arrays.stream(‹array›, n / 3, n))
        ‹S›.concat(Arrays.stream(‹array›, 0, n / 2).parallel().filter(‹=boolean›), Arrays.stream(‹array›, n / 2, n))
        Arrays.stream(‹array›).findFirst().stream()"""),
    *steps(0.5, PRIMITIVE, "", """
        StreamSupport.‹s›(Spliterators.spliteratorUnknownSize(Arrays.stream(‹array›).iterator(), 16), true)
        StreamSupport.‹s›(() -> Arrays.spliterator(‹array›), Arrays.spliterator(‹array›).characteristics(), true)
        Arrays.stream(‹array›).collect(‹S›::builder, ‹S›.Builder::add, (a, b) -> { }).build()"""),
    *steps(0.6, PRIMITIVE, "cuts", "‹S›.iterate(0, a -> a + 1).limit(n)", index="((int) {})"),
    *steps(0.4, PRIMITIVE, "", "‹S›.iterate(0, a -> a < n, a -> a + 1)", index="((int) {})"),
    *steps(1, ("Integer",), "cuts", "Stream.iterate(0, a -> a + 1).limit(n)", index="{}.intValue()"),
    *steps(0.5, (*PRIMITIVE, *COMPARABLE), "unorders shuffles", "‹S›.generate(() -> ‹seed›).limit(n)"),
    *steps(1, ("long",), "solo unorders", "LongStream.generate(() -> «total»[0]++).limit(n)"),
    *steps(3, ("int",), "", """
        text(n, round).chars() ¦ text(n, round).codePoints() ¦ new StringBuilder(text(n, round)).chars()
        CharBuffer.wrap(text(n, round)).chars() ¦ BitSet.valueOf(longs(n / 64, round)).stream()"""),
    *steps(2, ("String",), "", '"a\\nbc\\n".repeat(n / 2).lines()'),
    *steps(20, OBJECTS, "halves", """
        ‹list›.stream() ¦ new ArrayList<>(‹list›).stream() ¦ new ArrayList<>(‹list›).stream()
        List.copyOf(‹list›).stream() ¦ new Vector<>(‹list›).stream() ¦ new CopyOnWriteArrayList<>(‹list›).stream()
        Collections.unmodifiableList(‹list›).stream() ¦ Collections.synchronizedList(‹list›).stream()
        ‹list›.stream().toList().stream()"""),
    *steps(10, OBJECTS, "halves", "onDemand(n, k -> ‹make›).stream()"),
    *steps(3, OBJECTS, "halves effects", "onDemand(n, k -> {↵«fetches»[k]++;↵return ‹make›;↵}).stream()"),
    *steps(5, OBJECTS, "", """
        new ArrayList<>(‹list›).subList(n / 3, n).stream() ¦ ‹list›.subList(n / 7, n - n / 5).stream()
        onDemand(n, k -> ‹make›).subList(n / 3, n).stream() ¦ List.copyOf(‹list›).subList(0, n / 2).stream()"""),
    *steps(2, OBJECTS, "query", """
        new LinkedList<>(‹list›).stream() ¦ new ArrayDeque<>(‹list›).stream() ¦ new LinkedHashSet<>(‹list›).stream()
        byPosition(new TreeMap<>(), ‹list›).values().stream() ¦ new ConcurrentLinkedQueue<>(‹list›).stream()
        byPosition(new LinkedHashMap<>(), ‹list›).entrySet().stream().map(a -> a.getValue())"""),
    *steps(1.5, OBJECTS, "query unorders", """
        byPosition(new HashMap<>(), ‹list›).values().stream()
        byPosition(new ConcurrentHashMap<>(), ‹list›).values().stream()
        byPosition(new HashMap<>(), ‹list›).entrySet().stream().map(Map.Entry::getValue)"""),
    *steps(1, ("Integer",), "unorders", "byPosition(new HashMap<>(), boxes(n, 1)).keySet().stream()",
           index="{}.intValue()"),
    *steps(1.5, COMPARABLE, "query unorders", """
        new HashSet<>(‹list›).stream() ¦ new PriorityQueue<>(‹list›).stream()"""),
    *steps(1.5, COMPARABLE, "query", "new TreeSet<>(‹list›).stream() ¦ Collections.nCopies(n, ‹seed›).stream()"),
    *steps(0.5, COMPARABLE, "unorders salted", "Set.copyOf(‹list›).stream()"),
]

STAGES = [
    *steps(42, ANY, "plain", "‹to *›"),
    *steps(14, ANY, "plain passes resizes", "filter(‹boolean›)"),
    *steps(11, ANY, "plain passes effects", "peek(‹void›)"),
    *steps(6, ("int",), "keeps passes", "boxed()", gives="Integer"),
    *steps(6, ("long",), "keeps passes", "boxed()", gives="Long"),
    *steps(6, ("double",), "keeps passes", "boxed()", gives="Double"),
    *steps(2, ("int",), "keeps", "asLongStream()", gives="long"),
    *steps(2, INTEGRAL, "keeps", "asDoubleStream()", gives="double"),
    *steps(2, ("Integer",), "keeps", "mapToInt(Integer::intValue)", gives="int"),
    *steps(1, OBJECTS, "resizes", "map(a -> (§i & 3) == 0 ? null : a).filter(Objects::nonNull)"),
    *steps(2, PRIMITIVE, "query multiplies", """
        flatMap(a -> ‹S›.of(a, a + 1)) ¦ flatMap(a -> (§i & 3) == 0 ? null : ‹S›.of(a))
        flatMap(a -> ‹S›.iterate(a, b -> b * 3).limit(§i & 3)) ¦ flatMap(a -> ‹S›.of(a, -a, 7).parallel())"""),
    *steps(1, OBJECTS, "query multiplies", """
        flatMap(a -> Stream.of(a, a)) ¦ flatMap(a -> Collections.nCopies(§i & 3, a).stream())"""),
    *steps(1.5, PRIMITIVE, "query multiplies", """
        mapMulti((a, b) -> {↵for (int c = §i & 3; c > 0; c--) b.accept(a + c);↵})"""),
    *steps(1, OBJECTS, "query multiplies", """
        <‹E›>mapMulti((a, b) -> {↵for (int c = §i & 3; c > 0; c--) b.accept(a);↵})"""),
    *steps(1, OBJECTS, "query", "map(‹label›).map(a -> a.toString())", gives="String"),
    *(step for type_ in PRIMITIVE for step in steps(0.6, OBJECTS, "query multiplies", f"""
        flatMapTo{type_.title()}(a -> {type_.title()}Stream.of(§i, 3, -§i).limit(§i & 3))
        mapMultiTo{type_.title()}((a, b) -> {{↵for (int c = §i & 3; c > 0; c--) b.accept(§i / c);↵}})""", gives=type_)),
    *steps(10, ANY, "sequence ordered partial barrier", "skip(1) ¦ skip(n / 3) ¦ skip(n / 2) ¦ skip(n - n / 9)"),
    *steps(10, ANY, "sequence ordered partial barrier cuts", "limit(5) ¦ limit(n / 2) ¦ limit(n / 4 + 1) ¦ limit(n)"),
    *steps(6, ANY, "sequence ordered partial barrier resizes cuts", "takeWhile(‹=mostly›)"),
    *steps(2, ANY, "sequence ordered barrier resizes", "dropWhile(‹=mostly›)"),
    *steps(3, (*PRIMITIVE, *COMPARABLE), "query barrier orders sorts", "sorted()"),
    *steps(3, OBJECTS, "query sequence barrier orders throws", "sorted(‹order›)"),
    *steps(2, OBJECTS, "query sequence partial barrier orders throws cuts", "sorted(‹order›).limit(7)"),
    *steps(3, (*PRIMITIVE, *VALUES), "query sequence ordered barrier resizes", "distinct()"),
    *steps(0.6, (*PRIMITIVE, *COMPARABLE), "barrier resizes unorders shuffles", "unordered().distinct()"),
    *steps(3, ANY, "unorders", "unordered()"),
    *steps(0.5, ANY, "", "sequential().parallel() ¦ onClose(() -> { })"),
]

TERMINALS = [
    *steps(20, ANY, "effects statement", "forEach(‹void›)"),
    *steps(3, ANY, "sequence buffers statement", """
        forEachOrdered(a -> «log».add(a)) ¦ forEachOrdered(a -> «total»[0] = «total»[0] * 31 + §i)"""),
    *steps(1, ANY, "effects buffers statement", "forEachOrdered(‹void›)"),
    *steps(6, ANY, "sequence", "toArray()"),
    *steps(6, OBJECTS, "sequence", "toList() ¦ toList() ¦ toArray(‹E›[]::new)"),
    *steps(1, OBJECTS, "sequence", "map(a -> (§i & 3) == 0 ? null : a).toList()"),
    *steps(1.5, ANY, "", "count()"),
    *steps(1, ANY, "sequence", "iterator() ¦ spliterator()"),
    *steps(11, ANY, "tree", "reduce(‹op›) ¦ reduce(‹seed›, ‹op›) ¦ reduce(‹seed›, ‹op›)"),
    *steps(5, OBJECTS, "tree", """
        reduce(‹seed Long›, (a, b) -> a * 3 + §j, ‹op Long›) ¦ reduce(‹seed Integer›, (a, b) -> a + §j, ‹op Integer›)
        reduce(‹seed Double›, (a, b) -> a + §j * 0.1, ‹op Double›)"""),
    *steps(0.5, OBJECTS, "query tree", """
        reduce(java.math.BigDecimal.ONE, (a, b) -> a.add(decimal(§j)), java.math.BigDecimal::add)"""),
    *steps(3, ("Cell",), "tree effects", "reduce((a, b) -> {↵a.i = a.i * 31 + b.i;↵return a;↵})"),
    *steps(3, ("ints",), "tree effects", "reduce((a, b) -> {↵a[1] -= b[2];↵return a;↵})"),
    *steps(4, ANY, "query tree", """
        collect(() -> new long[4], (a, b) -> a[§j & 3] += §j, (a, b) -> a[1] = a[1] * 7 - b[1] + b[2])
        collect(() -> new long[] {1}, (a, b) -> a[0] = a[0] * 31 + §j, (a, b) -> a[0] = a[0] * 7 - b[0])
        collect(() -> new double[2], (a, b) -> a[§j & 1] += §j * 0.1, (a, b) -> a[0] += b[0] - b[1])
        collect(StringBuilder::new, (a, b) -> a.append(§j & 7), (a, b) -> a.append('|').append(b))"""),
    *steps(1, ANY, "sequence", "collect(ArrayList<Object>::new, ArrayList::add, ArrayList::addAll)"),
    *steps(12, INTEGRAL, "", "sum() ¦ sum() ¦ average() ¦ summaryStatistics()"),
    *steps(20, ("double",), "tree", "sum() ¦ sum() ¦ average() ¦ summaryStatistics()"),
    *steps(5, PRIMITIVE, "", "min() ¦ max()"),
    *steps(14, OBJECTS, "tree", "min(‹order›) ¦ max(‹order›)"),
    *steps(45, OBJECTS, "query tree", "collect(‹collector›)"),
    *steps(6, PRIMITIVE, "query tree", "‹to ?›.collect(‹collector›)"),
    *steps(4, OBJECTS, "query", """
        collect(Collectors.groupingByConcurrent(‹=key›, Collectors.counting()))
        collect(Collectors.groupingByConcurrent(‹=key›, ConcurrentSkipListMap::new, Collectors.summingInt(‹=int›)))
        collect(Collectors.groupingByConcurrent(‹=key›)).size()
        collect(Collectors.toConcurrentMap(‹=key›, ‹=Long›, Long::sum))
        collect(Collectors.toConcurrentMap(‹=key›, ‹=Integer›, Math::max, ConcurrentSkipListMap::new))"""),
    *steps(4, OBJECTS, "solo", "collect(Collectors.groupingByConcurrent(‹key›, ‹collector›))"),
    *steps(4, OBJECTS, "tree partial throws", """
        collect(Collectors.toMap(‹=Integer›, ‹=?›)) ¦ collect(Collectors.toUnmodifiableMap(‹=Integer›, ‹=?›))
        collect(Collectors.toConcurrentMap(‹=Integer›, ‹=Long›))"""),
    *steps(2, ANY, "sequence", """
        ‹to int›.mapToObj(a -> scratchText(stirred(a))).collect(Collectors.joining(","))
        ‹to int›.mapToObj(a -> scratchRow(stirred(a))).collect(Collectors.summingLong(a -> a[0]))"""),
    *steps(24, ANY, "partial", """
        anyMatch(‹rarely›) ¦ allMatch(‹mostly›) ¦ noneMatch(‹rarely›) ¦ filter(‹rarely›).findAny().isPresent()"""),
    *steps(14, ANY, "sequence ordered partial", "filter(‹rarely›).findFirst() ¦ filter(‹boolean›).findFirst()"),
    *steps(2, ANY, "sequence ordered partial", "findFirst()"),
    *steps(2, ANY, "partial", "unordered().limit(n / 2).count() ¦ unordered().skip(n / 2).count()"),
    *steps(3, ANY, "solo", "filter(‹rarely›).findAny()"),
]

# Those that are `nested` have another inside.
COLLECTORS = [
    *steps(20, OBJECTS, "", """
        toList() ¦ toUnmodifiableList() ¦ toCollection(LinkedList::new) ¦ counting() ¦ minBy(‹order›) ¦ maxBy(‹order›)
        summingInt(‹int›) ¦ summingLong(‹long›) ¦ summingDouble(‹double›) ¦ averagingInt(‹int›) ¦ averagingLong(‹long›)
        averagingDouble(‹double›) ¦ summarizingInt(‹int›) ¦ summarizingLong(‹long›) ¦ summarizingDouble(‹double›)
        reducing(‹op›) ¦ reducing(‹seed›, ‹op›) ¦ reducing(‹seed Double›, ‹>Double›, ‹op›) ¦ groupingBy(‹key›)
        partitioningBy(‹boolean›) ¦ toMap(‹key›, ‹>?›, ‹op›) ¦ toMap(‹key›, ‹>?›, ‹op›, LinkedHashMap::new)
        toUnmodifiableMap(‹key›, ‹>?›, ‹op›)"""),
    *steps(6, OBJECTS, "query", """
        groupingBy(‹label›) ¦ toMap(‹label›, ‹>Integer›, ‹op›) ¦ toMap(‹label›, ‹>Long›, Long::sum)
        toMap(‹key›, ‹>Double›, Double::sum) ¦ mapping(‹label›, Collectors.toSet())"""),
    *steps(6, OBJECTS, "query nested", """
        groupingBy(‹label›, ‹collector›) ¦ groupingBy(‹label›, LinkedHashMap::new, ‹collector›)"""),
    *steps(3, VALUES, "query", "toSet() ¦ toUnmodifiableSet() ¦ toCollection(LinkedHashSet::new)"),
    *steps(8, ("String",), "", 'joining() ¦ joining(",") ¦ joining(", ", "<", ">")'),
    *steps(14, OBJECTS, "nested", """
        groupingBy(‹key›, ‹collector›) ¦ groupingBy(‹key›, TreeMap::new, ‹collector›) ¦ mapping(‹>?›, ‹collector›)
        partitioningBy(‹boolean›, ‹collector›) ¦ filtering(‹boolean›, ‹collector›)
        collectingAndThen(‹collector›, a -> new Object[] {a})
        teeing(‹collector›, ‹collector›, (a, b) -> new Object[] {a, b})"""),
    *steps(2, OBJECTS, "nested multiplies", """
        flatMapping((‹E› a) -> Collections.nCopies(§i & 3, a).stream(), ‹collector›)"""),
]

INTEGRAL_OPERATORS = """
    a + b ¦ a ^ b ¦ a * b ¦ Math.max(a, b) ¦ a - b ¦ b - a ¦ a * 31 + b ¦ (a + b) / 2 ¦ a + Math.abs(b) ¦ a ¦ b
    b > 0 ? a + b : a ¦ a * (b % 1009) % 1009 ¦ a + 1 ¦ b == 0 ? a : b ¦ a + b * b
"""
FLOATING_OPERATORS = """
    a + b ¦ a + b ¦ a + b ¦ a - b ¦ a * 0.999 + b ¦ (a + b) / 2 ¦ a + b * b ¦ Math.max(a, b) ¦ b
    Math.sqrt(a * a + b * b) ¦ Double.isNaN(b) ? a : a + b ¦ (double) (float) (a + b) ¦ a * (1 + b % 0.01)
"""
# The roots are NaN for a few.
KEYED_OPERATORS = """
    §i % 97 > §j % 97 ? a : b ¦ Math.sqrt(§i % 4999 - 1) < Math.sqrt(§j % 4999 - 1) ? a : b
    Math.sqrt(§j % 1999 - 1) >= Math.sqrt(§i % 1999 - 1) ? b : a
"""
CHOOSING_OPERATORS = KEYED_OPERATORS + "a ¦ b ¦ §i < §j ? a : b ¦ ((§i ^ §j) & 1) == 0 ? a : b\n"
OPERATORS = {
    "int": INTEGRAL_OPERATORS + KEYED_OPERATORS + "a * 3 + #int",
    "long": INTEGRAL_OPERATORS + "compose(a, b) ¦ a * 3 + #long",
    "double": FLOATING_OPERATORS, "Integer": INTEGRAL_OPERATORS, "Long": INTEGRAL_OPERATORS,
    "Double": FLOATING_OPERATORS, "String": CHOOSING_OPERATORS + "a.length() < 40 ? a.concat(b) : b",
    "Vec": CHOOSING_OPERATORS + "a.plus(b) ¦ a.plus(b) ¦ a.nearer(b) ¦ a.times(-1).plus(b)",
}

# Most are neutral for no operator.
SEEDS = {
    "int": "0 ¦ 0 ¦ 1 ¦ 7 ¦ Integer.MIN_VALUE", "long": "0L ¦ 0L ¦ 1L ¦ -5L", "double": "0.0 ¦ -0.0 ¦ 1.0 ¦ 0.1",
    "Integer": "0 ¦ 1 ¦ 1000", "Long": "0L ¦ 1L ¦ -5L", "Double": "0.0 ¦ -0.0 ¦ 0.1",
}

# Their hash codes are the same in each run.
LABELS = """
    "k" + §i % 97 ¦ (§i & 15) + ":" + (char) ('a' + (§i & 3)) ¦ Integer.toString(§i % 400 + 5000).substring(1)
    new StringBuilder().append(§i % 50).reverse().toString() ¦ ("Key" + (§i & 31)).toUpperCase()
    new Vec(§i & 1, 0, §i % 13) ¦ (long) (§i % 25) << 32 ¦ (§i & 63) * 0.5 ¦ (char) (§i & 511) ¦ §i % 769 * 4096
    java.time.LocalDate.ofEpochDay(§i % 400).withDayOfMonth(1) ¦ java.math.BigDecimal.valueOf(§i % 60, 1).negate()
    java.math.BigInteger.valueOf(§i).pow(5).mod(java.math.BigInteger.valueOf(211))
"""

# Several are not transitive, or not antisymmetric.
ORDERS = """
    Comparator.comparingInt(‹=int›) ¦ Comparator.comparingLong(‹=long›) ¦ Comparator.comparingDouble(‹=double›)
    Comparator.comparing((‹E› a) -> "s" + §i % 500, Comparator.reverseOrder())
    Comparator.comparing(‹=key›) ¦ Comparator.comparingInt(‹=key›).reversed().thenComparingInt(‹=int›)
    (‹E› a, ‹E› b) -> Double.compare(§j % 7 * -0.5, §i % 7 * -0.5)
    (‹E› a, ‹E› b) -> Math.sqrt(§i % 4999 - 1) < Math.sqrt(§j % 4999 - 1) ? -1 : 1
    (‹E› a, ‹E› b) -> (§i & 3) - (§j & 3) ¦ (‹E› a, ‹E› b) -> Integer.compare(§i, §j)
    (‹E› a, ‹E› b) -> §i * 0x9E3779B9 - §j * 0x9E3779B9 ¦ (‹E› a, ‹E› b) -> Math.floorMod(§i - §j + 1, 3) - 1
    (‹E› a, ‹E› b) -> ((§i & 255) - (§j & 255)) / 40 ¦ (‹E› a, ‹E› b) -> (§i & 7) < (§j & 7) ? -1 : 1
    (‹E› a, ‹E› b) -> (§i ^ §j * 3) % 5
"""
