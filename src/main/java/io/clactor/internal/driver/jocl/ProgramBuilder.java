package io.clactor.internal.driver.jocl;

import io.clactor.error.BuildException;
import io.clactor.error.ClactorException;
import io.clactor.error.DriverException;
import io.clactor.internal.driver.Driver;
import io.clactor.internal.driver.KernelInfo;
import io.clactor.kernel.ProgramSource;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_device_id;
import org.jocl.cl_program;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Builds programs, from the disk cache where it can. Safe on any thread, and blocks. */
final class ProgramBuilder {
  private static final Logger LOG = LoggerFactory.getLogger(ProgramBuilder.class);

  private final Context context;
  private final ProgramCache cache;
  private final cl_device_id[] devices;

  ProgramBuilder(Context context, ProgramCache cache) {
    this.context = context;
    this.cache = cache;
    this.devices = new cl_device_id[] {context.device()};
  }

  Driver.Built build(ProgramSource source) {
    Compilation compilation = Compilation.of(source);
    NativeProgram program =
        compilation.repeatable() && cache.isUsable()
            ? throughCache(compilation)
            : compile(compilation);
    context.own(program);
    return program;
  }

  private NativeProgram throughCache(Compilation compilation) {
    String key = ProgramCache.key(compilation.identity(context.info()));
    Optional<CachedProgram> cached = cache.load(key);
    if (cached.isPresent()) {
      try {
        return restore(cached.get(), compilation.options());
      } catch (ClactorException e) {
        LOG.info(
            "The driver refused cached program {}, so it is built again: {}", key, e.getMessage());
      }
    }
    NativeProgram program = compile(compilation);
    try {
      snapshot(program).ifPresent(made -> cache.store(key, made));
    } catch (DriverException e) {
      LOG.info("The driver gave no binary to cache: {}", e.getMessage());
    }
    return program;
  }

  private NativeProgram compile(Compilation compilation) {
    cl_program handle =
        Call.CREATE_PROGRAM_WITH_SOURCE.create(
            cl_program.class, context.handle(), 1, new String[] {compilation.text()}, null);
    return finish(
        handle,
        compilation.options(),
        program -> {
          program.setLog(log(handle));
          if (Call.PROGRAM_INFO.query(handle, CL.CL_PROGRAM_NUM_KERNELS).number() > 0) {
            for (String name :
                Call.PROGRAM_INFO.query(handle, CL.CL_PROGRAM_KERNEL_NAMES).text().split(";", -1)) {
              program.addKernel(name, Signatures::parameters);
            }
          }
        });
  }

  private NativeProgram restore(CachedProgram cached, String options) {
    byte[] binary = cached.binary();
    cl_program handle =
        Call.CREATE_PROGRAM_WITH_BINARY.create(
            cl_program.class,
            context.handle(),
            1,
            devices,
            new long[] {binary.length},
            new byte[][] {binary},
            null);
    return finish(
        handle,
        options,
        program -> {
          program.setLog(cached.log());
          cached
              .signatures()
              .forEach((name, parameters) -> program.addKernel(name, kernel -> parameters));
        });
  }

  /** Builds a new native program and fills in its kernels, or else frees it. */
  private NativeProgram finish(cl_program handle, String options, Consumer<NativeProgram> fill) {
    NativeProgram program = new NativeProgram(context, handle);
    try {
      int code = Call.BUILD_PROGRAM.code(handle, 1, devices, options, null, null);
      if (code != CL.CL_SUCCESS) {
        String detail = " on " + context.info().name() + " with options \"" + options + "\"";
        throw new BuildException(
            "The program did not build: " + Call.BUILD_PROGRAM.failure(code, detail).getMessage(),
            log(handle));
      }
      fill.accept(program);
      return program;
    } catch (RuntimeException e) {
      program.free();
      throw e;
    }
  }

  private String log(cl_program handle) {
    try {
      return Call.PROGRAM_BUILD_INFO
          .query(handle, context.device(), CL.CL_PROGRAM_BUILD_LOG)
          .text();
    } catch (DriverException e) {
      return "There is no build log: " + e.getMessage();
    }
  }

  private Optional<CachedProgram> snapshot(NativeProgram program) {
    if (program.kernels().isEmpty()) {
      return Optional.empty();
    }
    long size = Call.PROGRAM_INFO.query(program.handle(), CL.CL_PROGRAM_BINARY_SIZES).number();
    if (size == 0 || size > cache.maxEntryBytes()) {
      return Optional.empty();
    }
    ByteBuffer direct = ByteBuffer.allocateDirect((int) size);
    Call.PROGRAM_INFO.run(
        program.handle(), CL.CL_PROGRAM_BINARIES, Long.BYTES, Pointer.to(Pointer.to(direct)), null);
    byte[] binary = new byte[(int) size];
    direct.get(binary);
    Map<String, List<KernelInfo.Param>> signatures = new LinkedHashMap<>();
    program
        .kernels()
        .forEach(kernel -> signatures.put(kernel.info().name(), kernel.info().parameters()));
    return Optional.of(new CachedProgram(binary, program.log(), signatures));
  }
}
