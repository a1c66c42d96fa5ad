using System.Runtime.CompilerServices;

namespace Tightwire
{
    /// <summary>
    /// Maps a value's cells to integer codes and back. `value` and `code` index `cells`.
    /// </summary>
    internal abstract class Codec
    {
        public readonly CodecSpec Spec;

        protected Codec(CodecSpec spec)
        {
            Spec = spec;
        }

        public static Codec Create(CodecSpec spec)
        {
            CodecValidator.Validate(spec);
            switch (spec.Kind)
            {
            case CodecKind.Exact: return new ExactCodec(spec);
            case CodecKind.Fixed: return new FixedCodec(spec);
            case CodecKind.Grid: return new GridCodec(spec);
            case CodecKind.Integer: return new IntegerCodec(spec);
            case CodecKind.Minifloat: return new MinifloatCodec(spec);
            case CodecKind.Constant: return new ConstantCodec(spec);
            case CodecKind.Common: return new CommonCodec(spec);
            case CodecKind.CommonText: return new CommonTextCodec(spec);
            case CodecKind.Cell: return new CellCodec(spec);
            case CodecKind.SmallestThree: return new SmallestThreeCodec(spec);
            case CodecKind.DroppedW: return new DroppedWCodec(spec);
            case CodecKind.Euler: return new EulerCodec(spec);
            default: return new OneAxisCodec(spec);
            }
        }

        /// <summary>
        /// Gives codes for any value. False if it missed, and must travel exactly.
        /// </summary>
        public abstract bool Quantize(uint[] cells, int value, int code);

        /// <summary>Gives a value for any codes.</summary>
        public abstract void Restore(uint[] cells, int value, int code);

        /// <summary>
        /// Quantizes the row at `at`, for a codec that needs more than its value.
        /// </summary>
        public virtual bool QuantizeRow(Frame frame, uint[] cells,
                                        int at) => Quantize(cells, at + Spec.ValueColumn,
                                                            at + Spec.CodeColumn);

        /// <summary>Restores the row at `at`. True if it was given the codec's `text`.</summary>
        public virtual bool RestoreRow(uint[] cells, int at)
        {
            Restore(cells, at + Spec.ValueColumn, at + Spec.CodeColumn);
            return false;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        protected double LoadReal(uint[] cells,
                                  int at) => Spec.TypeCells == 1
                                                 ? Real.FromSingleBits(cells[at])
                                                 : Real.FromBits(Cell.Load(cells, at, 2));

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        protected void StoreReal(uint[] cells, int at, double value) => Cell.Store(cells, at,
                                                                                   Spec.TypeCells,
                                                                                   BitsOf(value));

        /// <summary>The bits of `value`, narrowed to the codec's type.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        protected ulong BitsOf(double value) => Spec.TypeCells == 1 ? Real.SingleBits(value)
                                                                    : Real.Bits(value);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        protected double Narrow(double value) => Spec.TypeCells == 1
                                                     ? Real.FromSingleBits(Real.SingleBits(value))
                                                     : value;
    }
}
