using System;

namespace Tightwire
{
    /// <summary>
    /// CODEC-MINIFLOAT. NaNs are handled as bits, which no conversion can quieten.
    /// </summary>
    internal sealed class MinifloatCodec : Codec
    {
        private readonly FloatFormat format;
        private readonly uint mantissaCodes;
        private readonly uint greatestFinite;
        private readonly ulong typeSign;
        private readonly ulong typeMantissa;

        /// <summary>How many more mantissa bits the field's own type has.</summary>
        private readonly int droppedBits;

        public MinifloatCodec(CodecSpec spec) : base(spec)
        {
            format = spec.Format;
            mantissaCodes = 1u << format.MantissaBits;
            greatestFinite = (mantissaCodes << format.ExponentBits) - 1;
            if (format.HasInfinity) greatestFinite -= mantissaCodes;
            int typeMantissaBits = spec.TypeCells == 1 ? 23 : 52;
            typeSign = 1UL << (32 * spec.TypeCells - 1);
            typeMantissa = (1UL << typeMantissaBits) - 1;
            droppedBits = typeMantissaBits - format.MantissaBits;
        }

        public override bool Quantize(uint[] cells, int value, int code)
        {
            ulong bits = Cell.Load(cells, value, Spec.TypeCells);
            double magnitude = Math.Abs(LoadReal(cells, value));
            bool negative = (bits & typeSign) != 0;
            if (double.IsNaN(magnitude) && !format.HasInfinity)
            {
                cells[code] = greatestFinite;
                return Spec.Clamp;
            }
            if (negative && !format.HasSign)
            {
                cells[code] = 0;
                return Spec.Clamp && !double.IsNaN(magnitude);
            }
            uint magnitudeCode;
            bool held = QuantizeMagnitude(magnitude, bits & typeMantissa, out magnitudeCode);
            cells[code] = negative ? ~magnitudeCode : magnitudeCode;
            return held;
        }

        public override void Restore(uint[] cells, int value, int code)
        {
            bool negative = format.HasSign && (int)cells[code] < 0;
            uint magnitudeCode = Cell.LowBits(negative ? ~cells[code] : cells[code],
                                              format.ExponentBits + format.MantissaBits);
            ulong mantissa = magnitudeCode & (mantissaCodes - 1);
            ulong bits = magnitudeCode > greatestFinite
                             ? BitsOf(double.PositiveInfinity) | mantissa << droppedBits
                             : BitsOf(ValueOf(magnitudeCode));
            Cell.Store(cells, value, Spec.TypeCells, negative ? bits | typeSign : bits);
        }

        private bool QuantizeMagnitude(double magnitude, ulong mantissa, out uint code)
        {
            if (format.HasInfinity && !(magnitude <= double.MaxValue))
            {
                code = greatestFinite + 1 + (uint)(mantissa >> droppedBits);
                return mantissa >> droppedBits << droppedBits == mantissa;
            }
            bool tooLarge = magnitude > ValueOf(greatestFinite);
            if (tooLarge || magnitude < ValueOf(0))
            {
                code = tooLarge ? greatestFinite : 0;
                return Spec.Clamp;
            }
            int unbiased = (int)(Real.Bits(magnitude) >> 52) - 1023;
            int exponent = Math.Max(unbiased + format.Bias, format.HasZero ? 1 : 0);
            double scale = Real.PowerOfTwo(format.MantissaBits + format.Bias - exponent);
            code = (uint)(exponent - 1) * mantissaCodes + Real.ToCell(magnitude * scale);
            return Spec.Bound == 0 || Math.Abs(ValueOf(code) - magnitude) <= Spec.Bound * magnitude;
        }

        private double ValueOf(uint magnitudeCode)
        {
            int exponent = (int)(magnitudeCode >> format.MantissaBits);
            uint significand = magnitudeCode & (mantissaCodes - 1);
            if (format.HasZero && exponent == 0)
                exponent = 1;
            else
                significand += mantissaCodes;
            return (double)significand
                   * Real.PowerOfTwo(exponent - format.Bias - format.MantissaBits);
        }
    }
}
