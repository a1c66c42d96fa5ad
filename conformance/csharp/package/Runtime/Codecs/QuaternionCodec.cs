namespace Tightwire
{
    /// <summary>
    /// What all kinds of quaternion share: CODEC-QUATERNION, CODEC-STABLE and SCAN-PARTS.
    /// </summary>
    internal abstract class QuaternionCodec : Codec
    {
        protected QuaternionCodec(CodecSpec spec) : base(spec)
        {
        }

        protected virtual RotationCodes CodesForNonUnit => default(RotationCodes);

        protected virtual bool ChecksSecondHop => true;

        public sealed override bool Quantize(uint[] cells, int value, int code)
        {
            int size = Spec.TypeCells;
            var rotation =
                new Rotation(LoadReal(cells, value), LoadReal(cells, value + size),
                             LoadReal(cells, value + 2 * size), LoadReal(cells, value + 3 * size));
            RotationCodes codes;
            bool held =
                Choose(rotation, out codes) && (!ChecksSecondHop || IsStable(Restored(codes)));
            cells[code] = codes.Head;
            if (Spec.CodeCells == 1) return held;
            cells[code + 1] = codes.A;
            cells[code + 2] = codes.B;
            cells[code + 3] = codes.C;
            return held;
        }

        public sealed override void Restore(uint[] cells, int value, int code)
        {
            Rotation rotation = Decode(LoadCodes(cells, code));
            for (int i = 0; i < 4; i++) StoreReal(cells, value + i * Spec.TypeCells, rotation[i]);
        }

        public sealed override bool QuantizeRow(Frame frame, uint[] cells, int at)
        {
            int size = Spec.TypeCells, value = at + Spec.ValueColumn;
            foreach (OptionalPart part in Spec.OptionalParts)
            {
                if (part.Present.Holds(cells, at)) continue;
                Cell.Store(cells, value + part.Part * size, size, part.DefaultBits);
            }
            if (!base.QuantizeRow(frame, cells, at)) return false;
            foreach (OptionalPart part in Spec.OptionalParts)
            {
                if (part.Present.Holds(cells, at)) continue;
                double restored = Decode(LoadCodes(cells, at + Spec.CodeColumn))[part.Part];
                if (BitsOf(restored) != Cell.Load(cells, value + part.Part * size, size))
                {
                    return false;
                }
            }
            return true;
        }

        /// <summary>The codes for a unit quaternion, and whether they are faithful to it.</summary>
        protected abstract bool Encode(Rotation rotation, out RotationCodes codes);

        /// <summary>The parts before narrowing.</summary>
        protected abstract Rotation Decode(RotationCodes codes);

        protected bool IsExact(RotationCodes codes,
                               Rotation rotation) => Restored(codes).HasSameBits(rotation);

        protected bool IsFaithful(RotationCodes codes, Rotation rotation)
        {
            Rotation restored = Restored(codes);
            double dot = rotation.Dot(restored);
            return restored.IsUnit && dot > 0
                   && dot * dot >= Spec.Bound * (rotation.SquaredLength * restored.SquaredLength);
        }

        private bool Choose(Rotation rotation, out RotationCodes codes)
        {
            if (rotation.IsUnit) return Encode(rotation, out codes);
            codes = CodesForNonUnit;
            return false;
        }

        private bool IsStable(Rotation restored)
        {
            RotationCodes again;
            return !Choose(restored, out again) || IsExact(again, restored);
        }

        private Rotation Restored(RotationCodes codes)
        {
            Rotation wide = Decode(codes);
            return new Rotation(Narrow(wide.X), Narrow(wide.Y), Narrow(wide.Z), Narrow(wide.W));
        }

        private RotationCodes LoadCodes(uint[] cells, int at) =>
            Spec.CodeCells == 1
                ? new RotationCodes(cells[at], 0, 0, 0)
                : new RotationCodes(cells[at], cells[at + 1], cells[at + 2], cells[at + 3]);
    }
}
