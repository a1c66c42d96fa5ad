using System;

namespace Tightwire
{
    /// <summary>CODEC-FIXED and CODEC-ANGLE.</summary>
    internal sealed class FixedCodec : Codec
    {
        private const double MaxTurns = 1048576;

        public FixedCodec(CodecSpec spec) : base(spec)
        {
        }

        public override bool Quantize(uint[] cells, int value, int code)
        {
            double x = LoadReal(cells, value);
            if (Spec.Turn != 0) x = WithinOneTurn(x);
            double inRange = Real.Limit(x, Spec.Low, Spec.High);
            long steps = (long)Real.Round(inRange * Spec.InverseStep);
            Cell.Store(cells, code, Spec.CodeCells, (ulong)steps);
            return Math.Abs(Narrow(ValueOf(steps)) - inRange) <= Spec.Bound
                   && (Spec.Clamp ? !double.IsNaN(x) : inRange == x);
        }

        public override void Restore(uint[] cells, int value, int code)
        {
            long steps = Spec.CodeCells == 1 ? (int)cells[code] : (long)Cell.Load(cells, code, 2);
            StoreReal(cells, value, ValueOf(steps));
        }

        private double ValueOf(long steps)
        {
            if (Spec.CodeLimit != 0)
            {
                long first = (int)Spec.FirstCode;
                steps = first + Cell.Modulo(steps - first, Spec.CodeLimit);
            }
            return (double)steps * Spec.Step;
        }

        private double WithinOneTurn(double x)
        {
            if (!(Math.Abs(x) <= Spec.Turn * MaxTurns) || (x >= Spec.Low && x <= Spec.High))
            {
                return x;
            }
            double turns = (x - Spec.Low) / Spec.Turn;
            double whole = Real.Round(turns);
            if (whole > turns) whole -= 1;
            return Real.Limit(x - whole * Spec.Turn, Spec.Low, Spec.High);
        }
    }

    /// <summary>
    /// CODEC-GRID: the nearest grid point, and the distance from it in bit patterns.
    /// </summary>
    internal sealed class GridCodec : Codec
    {
        public GridCodec(CodecSpec spec) : base(spec)
        {
        }

        public override bool Quantize(uint[] cells, int value, int code)
        {
            uint bits = cells[value];
            double inRange = Real.Limit(Real.FromSingleBits(bits), Spec.Low, Spec.High);
            cells[code] = Real.ToCell(inRange * Spec.InverseStep);
            cells[code + 1] = bits - PointBits(cells[code]);
            return true;
        }

        public override void Restore(uint[] cells, int value,
                                     int code) => cells[value] = PointBits(cells[code])
                                                                 + cells[code + 1];

        private uint PointBits(uint steps) => Real.SingleBits((double)(int)steps * Spec.Step);
    }
}
