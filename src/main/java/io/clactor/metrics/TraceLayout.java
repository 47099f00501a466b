package io.clactor.metrics;

import io.clactor.command.Event;
import io.clactor.metrics.DeviceHistory.Work;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Places commands in rows. A trace viewer drops a slice that partly overlaps another of its row, so
 * a lane gets as many rows as it needs for none to overlap.
 */
final class TraceLayout {
  /** A command's time on the device, on the host's clock. */
  record Slice(Work work, long start, long end) {}

  /** Slices of one lane that follow each other. {@code index} counts that lane's rows from 0. */
  record Row(int lane, int index, List<Slice> slices) {}

  private TraceLayout() {}

  static List<Row> rows(List<Work> works) {
    long clockOffset = clockOffset(works);
    Map<Integer, List<Work>> lanes =
        works.stream()
            .collect(Collectors.groupingBy(Work::lane, TreeMap::new, Collectors.toList()));
    List<Row> rows = new ArrayList<>();
    lanes.forEach((lane, onLane) -> rows.addAll(pack(lane, slices(onLane, clockOffset))));
    return rows;
  }

  /** A command is queued just after its dispatch, so the closest such pair aligns the clocks. */
  private static long clockOffset(List<Work> works) {
    long offset = Long.MIN_VALUE;
    for (Work work : works) {
      Event.Profile profile = work.profile();
      if (profile != null) {
        offset = Math.max(offset, work.dispatched() - profile.queuedNanos());
      }
    }
    return offset;
  }

  /**
   * Without the driver's times, a run of commands is confirmed at one moment. They ran one after
   * the other, so each ends where the next starts.
   */
  private static List<Slice> slices(List<Work> lane, long clockOffset) {
    List<Work> latestFirst = new ArrayList<>(lane);
    latestFirst.sort(
        Comparator.comparingLong(Work::completed).thenComparingLong(Work::dispatched).reversed());
    List<Slice> slices = new ArrayList<>();
    long nextStart = Long.MAX_VALUE;
    for (Work work : latestFirst) {
      Event.Profile profile = work.profile();
      if (profile != null) {
        long start = profile.startNanos() + clockOffset;
        slices.add(new Slice(work, start, Math.max(start, profile.endNanos() + clockOffset)));
      } else if (work.lane() < 0) {
        slices.add(new Slice(work, work.dispatched(), work.completed()));
      } else {
        long end =
            nextStart > work.dispatched()
                ? Math.min(nextStart, work.completed())
                : work.completed();
        nextStart = Math.min(end, Math.max(work.dispatched(), end - work.deviceNanos()));
        slices.add(new Slice(work, nextStart, end));
      }
    }
    return slices;
  }

  private static List<Row> pack(int lane, List<Slice> slices) {
    slices.sort(Comparator.comparingLong(Slice::start).thenComparingLong(Slice::end));
    List<Row> rows = new ArrayList<>();
    PriorityQueue<Row> free = new PriorityQueue<>(Comparator.comparingInt(Row::index));
    PriorityQueue<Row> busy = new PriorityQueue<>(Comparator.comparingLong(TraceLayout::end));
    for (Slice slice : slices) {
      while (!busy.isEmpty() && end(busy.element()) <= slice.start()) {
        free.add(busy.remove());
      }
      Row row = free.poll();
      if (row == null) {
        row = new Row(lane, rows.size(), new ArrayList<>());
        rows.add(row);
      }
      row.slices().add(slice);
      busy.add(row);
    }
    return rows;
  }

  private static long end(Row row) {
    return row.slices().get(row.slices().size() - 1).end();
  }
}
