namespace Tightwire
{
    /// <summary>CODEC-INTEGER.</summary>
    internal sealed class IntegerCodec : Codec
    {
        private readonly bool isSigned;
        private readonly ulong greatest;

        public IntegerCodec(CodecSpec spec) : base(spec)
        {
            isSigned = spec.Type == NumberType.I32 || spec.Type == NumberType.I64;
            greatest = ulong.MaxValue >> (64 - 32 * spec.TypeCells + (isSigned ? 1 : 0));
        }

        public override bool Quantize(uint[] cells, int value, int code)
        {
            ulong number = Cell.Load(cells, value, Spec.TypeCells);
            if (Spec.Type == NumberType.I32) number = (ulong)(int)number;
            ulong inRange = IsLess(number, Spec.IntegerLow) ? Spec.IntegerLow : number;
            if (IsLess(Spec.IntegerHigh, inRange)) inRange = Spec.IntegerHigh;

            bool negative = IsLess(inRange, 0);
            ulong magnitude = negative ? 0 - inRange : inRange;
            ulong step = Spec.IntegerStep;
            ulong steps = magnitude / step + (magnitude % step > step / 2 ? 1UL : 0UL);
            Cell.Store(cells, code, Spec.CodeCells,
                       (negative ? 0 - steps : steps) - Spec.FirstCode);
            return (Spec.Clamp || inRange == number)
                   && steps <= (negative ? greatest + 1 : greatest) / step;
        }

        public override void Restore(uint[] cells, int value, int code)
        {
            ulong steps = Cell.Load(cells, code, Spec.CodeCells) + Spec.FirstCode;
            Cell.Store(cells, value, Spec.TypeCells, steps * Spec.IntegerStep);
        }

        private bool IsLess(ulong a, ulong b) => isSigned ? (long)a < (long)b : a < b;
    }
}
