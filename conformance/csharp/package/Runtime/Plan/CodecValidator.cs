using System;

namespace Tightwire
{
    /// <summary>PLAN-5: a codec's parameters fit its kind.</summary>
    internal static class CodecValidator
    {
        private const double OneCellCodes = int.MaxValue;
        private const double TwoCellCodes = 1L << 50;
        private const uint MaxCodeLimit = 1 << 28;

        public static void Validate(CodecSpec spec)
        {
            PlanException.Require(spec.ValueCells >= 1 && spec.ValueCells <= 16, "a codec's cells");
            PlanException.Require(
                spec.OptionalParts.Length <= (spec.IsQuaternion ? 4 : 0)
                    && Array.TrueForAll(spec.OptionalParts, part => part.Part < 4),
                "a codec's optional parts");
            bool fits = spec.IsQuaternion ? FitsQuaternion(spec) : FitsKind(spec);
            PlanException.Require(fits, "a codec that does not fit its kind");
        }

        private static bool FitsKind(CodecSpec spec)
        {
            int values = spec.ValueCells, codes = spec.CodeCells;
            bool isScalar = values == spec.TypeCells;
            switch (spec.Kind)
            {
            case CodecKind.Exact: return values == codes;
            case CodecKind.Fixed:
                if (!(spec.IsReal && isScalar && spec.Turn >= 0 && spec.Turn <= 1e6))
                {
                    return false;
                }
                if (codes == 1) return IsSound(spec, OneCellCodes);
                return codes == 2 && values == 2 && spec.CodeLimit == 0
                       && IsSound(spec, TwoCellCodes);
            case CodecKind.Grid:
                return spec.Type == NumberType.F32 && isScalar && codes == 2
                       && IsSound(spec, OneCellCodes);
            case CodecKind.Integer:
                return !spec.IsReal && isScalar && codes <= 2 && spec.IntegerStep != 0;
            case CodecKind.Minifloat:
                return spec.IsReal && isScalar && codes == 1 && IsSound(spec.Format);
            case CodecKind.Constant: return codes == 0 && spec.Constants.Length == values;
            case CodecKind.Common: return codes == 1 && spec.Constants.Length == values;
            case CodecKind.CommonText:
                return values == 1 && codes == 1 && spec.Text.Length <= Limits.DatagramBytes;
            default:
                return codes == 1 && spec.Constants.Length == 2 * values
                       && HasSizes(spec.Constants);
            }
        }

        private static bool FitsQuaternion(CodecSpec spec)
        {
            if (!spec.IsReal || spec.ValueCells != 4 * spec.TypeCells) return false;
            if (spec.CodeCells != (spec.Kind == CodecKind.OneAxis ? 1 : 4)) return false;
            if (spec.Kind == CodecKind.SmallestThree)
            {
                double reach = spec.CodeLimit * spec.Step;
                return spec.Step >= 1e-7 && spec.Step <= 0.5 && IsSound(spec, 0)
                       && reach >= 0.7072 + spec.Step && reach <= 4;
            }
            if (spec.Kind == CodecKind.OneAxis && spec.Axis >= 3) return false;
            return spec.CodeLimit <= MaxCodeLimit
                   && (spec.CodeLimit >= 1 || spec.Kind == CodecKind.DroppedW);
        }

        private static bool IsSound(CodecSpec spec, double greatestCode)
        {
            double product = spec.Step * spec.InverseStep;
            return spec.Step >= 1e-300 && spec.Step <= 1e280 && product >= 0.99 && product <= 1.01
                   && spec.Low <= spec.High && Math.Abs(spec.Low * spec.InverseStep) <= greatestCode
                   && Math.Abs(spec.High * spec.InverseStep) <= greatestCode;
        }

        private static bool IsSound(FloatFormat format) => format.ExponentBits
                                                               >= (format.HasInfinity ? 2 : 1)
                                                           && format.ExponentBits <= 8
                                                           && format.MantissaBits <= 23
                                                           && format.Bias >= -256
                                                           && format.Bias <= 256;

        private static bool HasSizes(uint[] lowsAndSizes)
        {
            for (int i = 1; i < lowsAndSizes.Length; i += 2)
            {
                if (lowsAndSizes[i] == 0) return false;
            }
            return true;
        }
    }
}
