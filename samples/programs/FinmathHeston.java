package programs;

import net.finmath.exception.CalculationException;
import net.finmath.fouriermethod.models.HestonModel;
import net.finmath.fouriermethod.products.EuropeanOption;

/** Prices a surface of European options under Heston by Fourier integration, as a calibration does. */
final class FinmathHeston extends Job {
    private static final int MATURITIES = 10;
    private static final int STRIKES = 12;

    private double[][] prices;

    @Override
    void prepare() {
        prices = new double[size(1, 20)][MATURITIES * STRIKES];
    }

    @Override
    void run() throws CalculationException {
        for (int step = 0; step < prices.length; step++) {
            var model = new HestonModel(100, 0.03, 0.2 + 0.002 * step, 0.04, 1.5, 0.5, -0.6);
            for (int t = 0; t < MATURITIES; t++) {
                for (int k = 0; k < STRIKES; k++) {
                    prices[step][t * STRIKES + k] = new EuropeanOption(0.25 * (t + 1), 70 + 5 * k).getValue(model);
                }
            }
        }
    }

    @Override
    void describe(Digest digest) {
        digest.add(prices);
    }
}
