package io.clactor.cli;

import java.awt.Transparency;
import java.awt.color.ColorSpace;
import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;
import java.awt.image.ComponentColorModel;
import java.awt.image.DataBuffer;
import java.awt.image.Raster;
import java.awt.image.WritableRaster;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.stream.Stream;
import javax.imageio.IIOImage;
import javax.imageio.ImageIO;
import javax.imageio.ImageWriter;
import javax.imageio.stream.ImageOutputStream;

/** Image files of the kinds that cameras, scanners and editors save. */
final class Photos {
  private Photos() {}

  static byte[] encode(Picture picture, String format) throws IOException {
    BufferedImage image =
        new BufferedImage(picture.width(), picture.height(), BufferedImage.TYPE_INT_RGB);
    image.setRGB(0, 0, picture.width(), picture.height(), picture.pixels(), 0, picture.width());
    return encode(image, format);
  }

  /** A PNG of one colour, with 1 to 4 samples: grey, grey and alpha, RGB, or RGB and alpha. */
  static byte[] flatPng(int dataType, int... samples) throws IOException {
    ColorSpace space =
        ColorSpace.getInstance(samples.length < 3 ? ColorSpace.CS_GRAY : ColorSpace.CS_sRGB);
    boolean alpha = samples.length % 2 == 0;
    ColorModel model =
        new ComponentColorModel(
            space, alpha, false, alpha ? Transparency.TRANSLUCENT : Transparency.OPAQUE, dataType);
    return encode(
        new BufferedImage(
            model, fill(model.createCompatibleWritableRaster(16, 16), samples), false, null),
        "png");
  }

  /** A JPEG of one colour as Photoshop saves CMYK: with Adobe's marker, and 255 for no ink. */
  static byte[] flatCmykJpeg(int... inverted) throws IOException {
    ImageWriter writer =
        Stream.generate(ImageIO.getImageWritersByFormatName("jpeg")::next)
            .filter(each -> each.getClass().getName().startsWith("com.sun."))
            .findFirst()
            .orElseThrow();
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ImageOutputStream out = ImageIO.createImageOutputStream(bytes)) {
      writer.setOutput(out);
      writer.write(
          new IIOImage(
              fill(Raster.createInterleavedRaster(DataBuffer.TYPE_BYTE, 16, 16, 4, null), inverted),
              null,
              null));
    }
    return withSegment(bytes.toByteArray(), "ffee000e41646f626500640000000000");
  }

  /** The JPEG with an EXIF segment that holds just this orientation. */
  static byte[] oriented(byte[] jpeg, int orientation) {
    return withSegment(
        jpeg,
        "ffe100224578696600004d4d002a000000080001011200030000000100"
            + "0"
            + orientation
            + "000000000000");
  }

  private static byte[] withSegment(byte[] jpeg, String hex) {
    byte[] segment = HexFormat.of().parseHex(hex);
    return ByteBuffer.allocate(jpeg.length + segment.length)
        .put(jpeg, 0, 2)
        .put(segment)
        .put(jpeg, 2, jpeg.length - 2)
        .array();
  }

  private static WritableRaster fill(WritableRaster raster, int[] samples) {
    for (int i = 0; i < raster.getWidth() * raster.getHeight(); i++) {
      raster.setPixel(i % raster.getWidth(), i / raster.getWidth(), samples);
    }
    return raster;
  }

  private static byte[] encode(BufferedImage image, String format) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    ImageIO.write(image, format, bytes);
    return bytes.toByteArray();
  }
}
