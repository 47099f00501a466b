package io.clactor.internal.remote;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnsafeByteOperations;
import io.clactor.Device;
import io.clactor.DeviceListener;
import io.clactor.DeviceState;
import io.clactor.Scope;
import io.clactor.ScopeOptions;
import io.clactor.command.Command;
import io.clactor.command.Event;
import io.clactor.error.ClactorException;
import io.clactor.error.NoDeviceException;
import io.clactor.error.OverloadedException;
import io.clactor.internal.remote.wire.Wire;
import io.clactor.kernel.Program;
import io.clactor.kernel.ProgramSource;
import io.clactor.memory.DeviceBuffer;
import io.clactor.memory.ElementType;
import io.clactor.memory.HostData;
import io.clactor.memory.ImageFormat;
import io.clactor.memory.Memory;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Serves one client, with one scope on one device. It runs on its link's thread and never waits.
 *
 * <p>A call that fails gets an error. Any other failure ends the session with its reason, because
 * the client has already sent work that counts on what failed.
 */
final class Session implements Link.Receiver {
  /**
   * What a client may do.
   *
   * @param isWorker whether it is this process's parent and only client
   * @param tenant the account of its work
   */
  record Terms(boolean isWorker, String tenant, long transferWindow, int maxObjects) {
    static Terms ofWorker() {
      return new Terms(true, "", 0, Integer.MAX_VALUE);
    }

    void checkRoom(int count, String what) {
      if (count >= maxObjects) {
        throw new OverloadedException(
            "this session has " + count + " " + what, "clactor.cluster.max-session-objects");
      }
    }
  }

  private record Opened(Scope scope, Holdings holdings, StepCommands commands) {}

  private static final int MAX_REPORTS = 4096;
  private static final int MAX_CALLS = 256;

  private final Link link;
  private final List<Device> devices;
  private final Terms terms;
  private final Consumer<Device> onOpen;
  private final Wire.Progress.Builder progress = Wire.Progress.newBuilder();
  private final StepTracker steps = new StepTracker(this::report);
  private final DeviceListener listener = new Watcher();
  private @Nullable Opened opened;
  private long carriedBytes;
  private int calls;
  private boolean ended;

  Session(Link link, List<Device> devices, Terms terms, Consumer<Device> onOpen) {
    this.link = link;
    this.devices = devices;
    this.terms = terms;
    this.onOpen = onOpen;
  }

  @Override
  public void received(byte[] message) {
    guarded(
        () -> {
          try {
            handle(Wire.Request.parseFrom(message));
          } catch (InvalidProtocolBufferException e) {
            throw new ClactorException("a request is malformed: " + e.getMessage());
          }
        });
  }

  @Override
  public void broken(String reason) {
    end(new ClactorException(reason));
  }

  private void guarded(Runnable work) {
    try {
      if (!ended) {
        work.run();
      }
    } catch (RuntimeException e) {
      end(e);
    }
  }

  private void later(Runnable work) {
    link.execute(() -> guarded(work));
  }

  private void handle(Wire.Request request) {
    long call = request.getCall();
    switch (request.getKindCase()) {
      case PING -> send(Wire.Reply.newBuilder().setCall(call).setPong(Codec.EMPTY));
      case OPEN -> answer(call, () -> open(request.getOpen()), this::welcome);
      case BUILD ->
          answer(
              call,
              () -> build(request.getBuild()),
              program -> built(request.getBuild().getId(), program));
      case IMAGE_FORMATS ->
          answer(call, () -> imageFormats(request.getImageFormats()), Session::formats);
      case SHARE ->
          answer(
              call,
              () -> opened().holdings().share(request.getShare(), link),
              path -> Wire.Reply.newBuilder().setSharedPath(path));
      case ALLOCATE -> opened().holdings().allocate(request.getAllocate());
      case ALLOCATE_IMAGE -> opened().holdings().allocate(request.getAllocateImage());
      case SLICE -> opened().holdings().slice(request.getSlice());
      case RELEASE -> opened().holdings().release(request.getRelease());
      case STEP -> run(request.getStep());
      case START, KIND_NOT_SET -> throw new ClactorException("a request is of no known kind");
    }
  }

  private Opened opened() {
    if (opened == null) {
      throw new ClactorException("a request came before the device was opened");
    }
    return opened;
  }

  private <T> void answer(
      long call, Supplier<CompletableFuture<T>> work, Function<T, Wire.Reply.Builder> reply) {
    if (++calls > MAX_CALLS) {
      throw new ClactorException("this session has over " + MAX_CALLS + " unanswered calls");
    }
    CompletableFuture<T> result =
        CompletableFuture.completedFuture(work).thenCompose(Supplier::get);
    result.whenComplete(
        (value, failure) ->
            later(
                () -> {
                  calls--;
                  try {
                    send(reply.apply(result.join()).setCall(call));
                  } catch (RuntimeException e) {
                    send(Wire.Reply.newBuilder().setCall(call).setError(Codec.encode(e)));
                  }
                }));
  }

  /** Completes once the device has done some work, so that a broken one fails to open. */
  private CompletableFuture<Event> open(Wire.Open open) {
    Frames.checkVersion(open.getVersion());
    if (opened != null) {
      throw new ClactorException("this session has opened a device already");
    }
    if (open.getDevice() < 0 || open.getDevice() >= devices.size()) {
      throw new NoDeviceException(
          "there is no device " + open.getDevice() + " among " + devices.size(), null);
    }
    Device device = devices.get(open.getDevice());
    Scope scope = device.scope(ScopeOptions.defaults().withTenant(terms.tenant()));
    Holdings holdings = new Holdings(scope, terms);
    opened = new Opened(scope, holdings, new StepCommands(holdings));
    onOpen.accept(device);
    try (DeviceBuffer<int[]> probe = scope.allocate(ElementType.INT, 1)) {
      return scope.submit(Command.fill(probe, 0));
    }
  }

  private Wire.Reply.Builder welcome(Event probe) {
    opened().scope().device().addListener(listener);
    return Wire.Reply.newBuilder()
        .setOpened(Wire.Opened.newBuilder().setTransferWindow(terms.transferWindow()));
  }

  private CompletableFuture<Program> build(Wire.Build build) {
    ProgramSource source = ProgramSource.of(build.getSourcesList()).withOptions(build.getOptions());
    for (Map.Entry<String, String> header : build.getHeadersMap().entrySet()) {
      source = source.withHeader(header.getKey(), header.getValue());
    }
    return opened().scope().device().build(source);
  }

  private Wire.Reply.Builder built(long id, Program program) {
    opened().holdings().add(id, () -> program);
    Wire.Program.Builder message = Wire.Program.newBuilder().setLog(program.log());
    program.kernelNames().forEach(name -> message.addKernels(Codec.encode(program.kernel(name))));
    return Wire.Reply.newBuilder().setProgram(message);
  }

  private CompletableFuture<Set<ImageFormat>> imageFormats(Wire.FormatQuery query) {
    return opened()
        .scope()
        .device()
        .imageFormats(query.getDimensions(), Codec.decodeFlags(query.getFlagsList()));
  }

  private static Wire.Reply.Builder formats(Set<ImageFormat> formats) {
    return Wire.Reply.newBuilder()
        .setFormats(
            Wire.Formats.newBuilder().addAllFormats(formats.stream().map(Codec::encode).toList()));
  }

  private void run(Wire.Step step) {
    StepCommands commands = opened().commands();
    terms.checkRoom(steps.size(), "unfinished steps");
    StepTracker.Pending pending = steps.begin(step);
    switch (step.getWorkCase()) {
      case LAUNCH -> submit(commands.launch(step.getLaunch()), pending, () -> {});
      case COPY -> submit(commands.copy(step.getCopy()), pending, () -> {});
      case FILL -> submit(commands.fill(step.getFill()), pending, () -> {});
      case WRITE -> write(step.getWrite(), pending);
      case READ -> read(step.getNumber(), step.getRead(), pending);
      case CLEAR_IMAGE -> {
        opened().holdings().clearImage(step.getClearImage());
        steps.done(pending, null);
      }
      case MARKER -> steps.done(pending, null);
      case WORK_NOT_SET ->
          throw new ClactorException("step " + step.getNumber() + " is of no known kind");
    }
  }

  private void write(Wire.Transfer transfer, StepTracker.Pending pending) {
    if (transfer.getShared() != 0) {
      submit(opened().commands().write(transfer, sharedBytes(transfer)), pending, () -> {});
      return;
    }
    int bytes = carry(transfer.getData().size());
    submit(
        opened().commands().write(transfer, HostData.of(transfer.getData().toByteArray())),
        pending,
        () -> carriedBytes -= bytes);
  }

  private void read(long number, Wire.Transfer transfer, StepTracker.Pending pending) {
    if (transfer.getShared() != 0) {
      submit(opened().commands().read(transfer, sharedBytes(transfer)), pending, () -> {});
      return;
    }
    byte[] data = new byte[carry(StepCommands.bytes(transfer.getExtent()))];
    submit(
        opened().commands().read(transfer, HostData.of(data)),
        pending,
        () -> {
          carriedBytes -= data.length;
          send(
              Wire.Reply.newBuilder()
                  .setData(
                      Wire.Data.newBuilder()
                          .setStep(number)
                          .setData(UnsafeByteOperations.unsafeWrap(data))));
        });
  }

  private Memory sharedBytes(Wire.Transfer transfer) {
    long length = StepCommands.bytes(transfer.getExtent());
    return opened()
        .holdings()
        .shared(transfer.getShared())
        .slice(transfer.getSharedOffset(), length);
  }

  /** Counts bytes that travel in a message against the window. */
  private int carry(long bytes) {
    if (bytes > Frames.MAX_TRANSFER_BYTES) {
      throw new ClactorException(
          "a transfer of "
              + bytes
              + " bytes is over the protocol's limit of "
              + Frames.MAX_TRANSFER_BYTES
              + " for one step");
    }
    carriedBytes += bytes;
    if (carriedBytes > terms.transferWindow()) {
      throw new OverloadedException(
          "unfinished transfers hold " + carriedBytes + " bytes",
          "clactor.cluster.transfer-window");
    }
    return (int) bytes;
  }

  private void submit(Command command, StepTracker.Pending pending, Runnable onSuccess) {
    opened()
        .scope()
        .submit(command)
        .whenComplete(
            (event, failure) ->
                later(
                    () -> {
                      if (failure != null) {
                        end(failure);
                      } else {
                        onSuccess.run();
                        steps.done(pending, event);
                      }
                    }));
  }

  /** Steps that end close together share one message. */
  private void report(Wire.Ended step) {
    int count = progress.addEnded(step).getEndedCount();
    if (count == 1) {
      later(this::sendProgress);
    } else if (count == MAX_REPORTS) {
      sendProgress();
    }
  }

  private void sendProgress() {
    if (progress.getEndedCount() > 0) {
      send(Wire.Reply.newBuilder().setProgress(progress.build()));
      progress.clear();
    }
  }

  private void send(Wire.Reply.Builder reply) {
    link.send(Frames.encode(List.of(reply.build())));
  }

  private void end(Throwable reason) {
    if (ended) {
      return;
    }
    ended = true;
    sendProgress();
    send(Wire.Reply.newBuilder().setError(Codec.encode(reason)));
    link.close();
    if (opened != null) {
      opened.scope().device().removeListener(listener);
      opened.scope().cancel();
      opened = null;
    }
  }

  /** Tells a client that has nothing running that its buffers are gone. */
  private final class Watcher implements DeviceListener {
    @Override
    public void stateChanged(DeviceState state) {
      if (state != DeviceState.READY && state != DeviceState.STARTING) {
        later(() -> deviceWent(state));
      }
    }

    @Override
    public void driverMessage(String message) {
      if (terms.isWorker()) { // On a node it may be about another client.
        later(() -> send(Wire.Reply.newBuilder().setDriverMessage(message)));
      }
    }
  }

  private void deviceWent(DeviceState state) {
    // A step that fails with the device knows the reason, so it goes first if there is one.
    CompletableFuture.delayedExecutor(steps.size() == 0 ? 0 : 1, TimeUnit.SECONDS, this::later)
        .execute(() -> broken("its device is " + state.name().toLowerCase(Locale.ROOT)));
  }
}
