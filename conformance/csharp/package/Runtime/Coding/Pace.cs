using System;

namespace Tightwire
{
    /// <summary>
    /// How much time a table covers, and how that compares with its baseline (CODE-PACE).
    /// </summary>
    internal struct Pace
    {
        private const double LongestChange = 4294967296.0;

        public readonly double Elapsed;
        public readonly double Ratio;

        public Pace(double elapsed, double elapsedBefore)
        {
            Elapsed = elapsed;
            Ratio = elapsedBefore > 0 ? Math.Min(elapsed / elapsedBefore, 8) : 0;
        }

        /// <summary>CODE-CLOCK, from the clock's cells now and in the baseline.</summary>
        public static Pace OfClock(uint now, uint then, Table baseline)
        {
            double change = baseline.Node.ClockIsFloat
                                ? Real.FromSingleBits(now) - Real.FromSingleBits(then)
                                : (int)(now - then);
            bool usable = change >= 1 / LongestChange && change <= LongestChange;
            return usable ? new Pace(change, baseline.Elapsed) : default(Pace);
        }
    }
}
