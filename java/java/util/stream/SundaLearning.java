package java.util.stream;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import sunda.runtime.Tally;

/**
 * How one call of a collector learns its {@link SundaKeys}: from short stretches of items, which grow for as long as they bring new keys.
 * It also decides when a device makes {@link SundaTotals}. Its user holds a lock.
 */
final class SundaLearning {
    private static final int FIRST_STRETCH = 1024;
    private static final int GROWTH = 8;
    /** One thread delivers a stretch's columns, so they end here. */
    private static final int LONGEST_STRETCH = 1 << 19;
    private static final int ITEMS_FOR_A_NEW_KEY = 64;
    /** Where a device makes totals, an item with a new key is resumed. */
    private static final int ITEMS_FOR_A_RESUMED = 256;
    /** The new keys in this last part of a stretch tell how many will follow. */
    private static final int LATE_PART = 4;
    /** Where items with one key come in longer runs, the data is probably sorted by it, and most keys are still to come. */
    private static final int LONGEST_RUN = 32;
    /** By the class of a key's function: whether many of its keys have come only after learning all the same. */
    private static final ClassValue<AtomicBoolean> HAS_SURPRISED = new ClassValue<>() {
        @Override
        protected AtomicBoolean computeValue(Class<?> type) {
            return new AtomicBoolean();
        }
    };

    /** For each step that has keys, from the outermost. */
    private final List<SundaKeys> keys = new ArrayList<>();
    private final boolean hasKeys;
    /** Null unless the collector makes sums by key. */
    private final Object classifier;
    private boolean isLearning;
    private boolean makesTotals;
    private long learntItems;
    private long changesOfKey;
    /** Of the last stretch, if there was one. */
    private long start;
    private long end;
    private boolean hadTotals;

    /** Sums without keys are those of a partition. */
    SundaLearning(boolean hasKeys, boolean makesSums, Object classifier) {
        this.hasKeys = hasKeys;
        this.classifier = classifier;
        makesTotals = makesSums && !hasKeys;
    }

    SundaKeys keysAt(int depth) {
        if (depth == keys.size()) {
            keys.add(new SundaKeys());
        }
        return keys.get(depth);
    }

    int groupCount() {
        return hasKeys ? keys.get(0).table().size : 2;
    }

    /** For some of the items [from, to). A room without columns is for totals. */
    SundaRoom roomFor(SundaTerminal terminal, long from, long to) {
        // A device may have run only a part of the last stretch.
        long ran = (from >= start && from < end ? from : end) - start;
        if (end == 0) {
            isLearning = hasKeys && terminal.source.size >= GROWTH * FIRST_STRETCH;
        } else if (isLearning || hasKeys && hadTotals) {
            isLearning = learn(ran);
        }
        long items = isLearning ? Math.min(to - from, Math.max(FIRST_STRETCH, GROWTH * ran)) : to - from;
        hadTotals = makesTotals && Tally.paysFor(terminal.leaves, items, groupCount());
        SundaRoom room = hadTotals ? SundaRoom.none(items) : isLearning ? SundaRoom.whole(items) : SundaRoom.of(terminal, items);
        start = from;
        end = from + room.length;
        return room;
    }

    /** From so many items of the last stretch. Returns whether another is worth it. */
    private boolean learn(long ran) {
        noteSurprise(ran);
        long learnt = 0;
        SundaKeys.Lesson lesson = null;
        for (SundaKeys known : keys) {
            lesson = known.learn(start + ran - ran / LATE_PART);
            learnt += lesson.learnt();
        }
        learntItems += lesson.learnt();
        changesOfKey += lesson.changes();
        if (ran < FIRST_STRETCH && !hadTotals) {
            return true;
        }
        makesTotals = classifier != null && groupCount() > 0 && learntItems <= LONGEST_RUN * changesOfKey
                && !HAS_SURPRISED.get(classifier.getClass()).get()
                && LATE_PART * lesson.lateKeys() + lesson.unlearnt() <= Math.max(ran, FIRST_STRETCH) / ITEMS_FOR_A_RESUMED;
        return makesTotals ? lesson.lateKeys() > 0 : ran < LONGEST_STRETCH && learnt > ran / ITEMS_FOR_A_NEW_KEY;
    }

    /** After the call's last stretch. */
    void end() {
        noteSurprise(end - start);
    }

    private void noteSurprise(long ran) {
        if (hasKeys && hadTotals && keys.get(0).misses() > Math.max(ran / ITEMS_FOR_A_NEW_KEY, FIRST_STRETCH)) {
            HAS_SURPRISED.get(classifier.getClass()).set(true);
        }
    }
}
