package gpushim;

import java.util.ArrayList;
import java.util.List;

/** Named ranges, and the trace as objects. The setting "trace" writes it as text or JSON. */
public final class Trace {
  /** A call of a driver or of gpushim, a remark, a named range, or work as its device timed it. */
  public enum Kind { CALL, NOTE, RANGE, WORK }

  /** {@code track} is the thread's number, or for work the queue's. Times are in nanoseconds. */
  public record Entry(Kind kind, String source, String name, String kernel, String line, long track, long start,
      long duration, long bytes) {}

  private Trace() {}

  /** Runs {@code work} as a named range of this thread. */
  public static void range(String name, Runnable work) {
    try (Frame frame = Frame.open()) {
      Call.TRACE_BEGIN.run(frame.text(name));
    }
    try {
      work.run();
    } finally {
      Call.TRACE_END.ask();
    }
  }

  /** What all threads do while {@code work} runs. One recording goes at a time. */
  public static synchronized List<Entry> record(Runnable work) {
    if (Call.RECORDING_START.ask() == 0) throw GpushimException.invalid("a trace is being recorded already");
    List<Entry> entries = new ArrayList<>();
    try {
      work.run();
    } finally {
      for (long index = 0, count = Call.RECORDING_STOP.ask(); index < count; ++index) {
        Block event = Block.at(Call.RECORDING_EVENT.ask(index), 72);
        entries.add(
            new Entry(Kind.values()[event.getInt(4) - 1], event.getText(8), event.getText(16), event.getText(24),
                event.getText(32), event.getLong(40), event.getLong(48), event.getLong(56), event.getLong(64)));
      }
      Call.RECORDING_CLEAR.ask();
    }
    return entries;
  }
}
