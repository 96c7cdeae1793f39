package sunda.substitutes;

import java.awt.image.ColorModel;

/** The default model without its lazy creation, which every setRGB would otherwise have to leave for. */
public final class ColorModelSubstitutes {
    private static final ColorModel DEFAULT = ColorModel.getRGBdefault();

    private ColorModelSubstitutes() {
    }

    public static ColorModel getRGBdefault() {
        return DEFAULT;
    }
}
