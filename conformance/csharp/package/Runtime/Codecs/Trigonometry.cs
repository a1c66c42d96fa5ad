using System;

namespace Tightwire
{
    /// <summary>Series in place of System.Math, whose last bits differ between platforms.</summary>
    internal static class Trigonometry
    {
        private const double QuarterTurn = Math.PI / 2;

        /// <summary>The direction of `code` steps, of which `limit` make a quarter turn.</summary>
        public static void Direction(uint code, uint limit, out double cos, out double sin)
        {
            long steps = Cell.Modulo((int)code, 4L * limit);
            double angle = (double)(steps % limit) / limit * QuarterTurn;
            cos = Taylor(angle, 0);
            sin = angle * Taylor(angle, 1);
            for (long quarters = steps / limit; quarters > 0; quarters--)
            {
                double turned = Rotation.Signed(sin, true);
                sin = cos;
                cos = turned;
            }
        }

        /// <summary>The angle of (x, y) in quarter turns, from -2 to 2.</summary>
        public static double Turns(double x, double y)
        {
            if (x == 0 && y == 0) return 0;
            double across = Math.Abs(x), up = Math.Abs(y);
            double turns =
                up > across ? 1 - Atan(across / up) / QuarterTurn : Atan(up / across) / QuarterTurn;
            if (x < 0) turns = 2 - turns;
            return y < 0 ? -turns : turns;
        }

        public static double Hypotenuse(double a, double b) => Math.Sqrt(a * a + b * b);

        private static double Taylor(double t, int odd)
        {
            double sum = 1;
            for (int n = 20 + odd; n >= 2; n -= 2) sum = 1 - sum * (t * t) / (n * (n - 1));
            return sum;
        }

        private static double Atan(double t)
        {
            for (int i = 0; i < 2; i++) t = t / (1 + Math.Sqrt(1 + t * t));
            double sum = 0;
            for (int n = 19; n >= 1; n -= 2) sum = 1.0 / n - sum * (t * t);
            return 4 * (sum * t);
        }
    }
}
