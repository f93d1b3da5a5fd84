package gpushim;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Launches, copies and fills that are recorded once and replayed many times. Steps count from 0. */
public final class Graph extends Handle {
  private static final Header.Field STEP = new Header.Field(0, Integer.BYTES, 1);
  /** GPUSHIM_GRAPH_APPEND, which is the largest uint32_t. Header has no negative entries. */
  private static final int APPEND = -1;

  /** The parameters of each launch, by step. {@link #setArgument} needs their types. */
  private final Map<Integer, List<Signature.Parameter>> parameters = new ConcurrentHashMap<>();

  Graph(long address) {
    super(address);
  }

  /** The number of its steps. */
  public int size() {
    try (CallFrame frame = CallFrame.open()) {
      return (int) NativeFunction.GRAPH_SIZE.invoke(frame.use(this));
    }
  }

  /** Records a launch, as {@link Kernel#launch} would queue it, and returns this graph. */
  public Graph launch(Kernel kernel, Range range, Object... arguments) {
    appendLaunch(kernel, range, arguments);
    return this;
  }

  /** Records a copy, as {@link Buffer#copyFrom} would queue it, and returns this graph. */
  public Graph copy(Buffer to, Buffer from) {
    appendCopy(to, from);
    return this;
  }

  /** Records a fill, as {@link Buffer#fill} would queue it, and returns this graph. */
  public Graph fill(Buffer buffer, Object pattern) {
    appendFill(buffer, pattern);
    return this;
  }

  /** Records a copy on the device, as {@link CopyEnd#copy} would queue it, and returns this graph. */
  public Graph copy(CopyEnd to, CopyEnd from, long width, long height, long depth) {
    appendCopy(to, from, width, height, depth);
    return this;
  }

  /** Records a fill, as {@link Image#fill} would queue it, and returns this graph. */
  public Graph fill(Image image, Region region, double red, double green, double blue, double alpha) {
    appendFill(image, region, red, green, blue, alpha);
    return this;
  }

  /** As {@link #launch}, but gives the step's number, which {@link #size} cannot tell while other threads append. */
  public int appendLaunch(Kernel kernel, Range range, Object... arguments) {
    List<Signature.Parameter> launched = kernel.signature().parameters();
    try (CallFrame frame = CallFrame.open()) {
      int step = (int) frame.get(NativeFunction.GRAPH_APPEND_LAUNCH, frame.use(this), frame.use(kernel),
          range.marshal(frame), Argument.marshalAll(frame, kernel, arguments), arguments.length);
      parameters.put(step, launched);
      return step;
    }
  }

  /** As {@link #copy}, but gives the step's number. */
  public int appendCopy(Buffer to, Buffer from) {
    to.checkCompatible(from.type());
    try (CallFrame frame = CallFrame.open()) {
      return (int) frame.get(
          NativeFunction.GRAPH_APPEND_COPY, frame.use(this), frame.use(to), 0, frame.use(from), 0, from.byteSize());
    }
  }

  /** As {@link #fill}, but gives the step's number. */
  public int appendFill(Buffer buffer, Object pattern) {
    try (CallFrame frame = CallFrame.open()) {
      long self = frame.use(this), filled = frame.use(buffer);
      NativeBlock step = frame.word();
      buffer.checked(HostData.of(pattern))
          .transfer(frame, Long.MAX_VALUE, false,
              (address, at, bytes)
                  -> NativeFunction.GRAPH_APPEND_FILL.run(
                      self, filled, 0, buffer.byteSize(), address, bytes, step.address));
      return (int) step.get(CallFrame.WORD);
    }
  }

  /** Records a rectangular copy, and gives the step's number. */
  public int appendCopy(CopyEnd to, CopyEnd from, long width, long height, long depth) {
    CopyEnd.checkedSize(to, from, width, height, depth);
    try (CallFrame frame = CallFrame.open()) {
      NativeBlock step = frame.word().put(STEP, APPEND);
      NativeFunction.GRAPH_COPY_REGION.run(
          frame.use(this), to.marshal(frame), from.marshal(frame), frame.words(width, height, depth), step.address);
      return (int) step.get(STEP);
    }
  }

  /** Records the fill of an image's region, and gives the step's number. */
  public int appendFill(Image image, Region region, double red, double green, double blue, double alpha) {
    try (CallFrame frame = CallFrame.open()) {
      NativeBlock step = frame.word().put(STEP, APPEND);
      NativeFunction.GRAPH_FILL_IMAGE.run(frame.use(this), frame.use(image),
          frame.words(region.x(), region.y(), region.z()), frame.words(region.width(), region.height(), region.depth()),
          frame.doubles(red, green, blue, alpha), step.address);
      return (int) step.get(STEP);
    }
  }

  /** Changes one argument of a launch, for later replays. */
  public void setArgument(int step, int position, Object argument) {
    try (CallFrame frame = CallFrame.open()) {
      NativeBlock marshalled = Argument.list(frame, 1);
      Argument.of(argument, parameters.getOrDefault(step, List.of()), position)
          .requireNoHostData(position)
          .marshal(frame, marshalled, 0);
      NativeFunction.GRAPH_SET_ARGUMENT.run(frame.use(this), step, position, marshalled.address);
    }
  }

  /** Queues every step on the default queue. */
  public void replay() {
    replay(null);
  }

  public void replay(Queue queue) {
    try (CallFrame frame = CallFrame.open()) {
      NativeFunction.GRAPH_REPLAY.run(frame.use(queue), frame.use(this));
    }
  }
}
