using System;

namespace Tightwire
{
    /// <summary>CODEC-DROPPED-W: the sign of w, and the other parts.</summary>
    internal sealed class DroppedWCodec : QuaternionCodec
    {
        private const double UnitTolerance = 1.0 / (1 << 21);

        public DroppedWCodec(CodecSpec spec) : base(spec)
        {
        }

        protected override bool Encode(Rotation rotation, out RotationCodes codes)
        {
            double square = rotation.SquaredLength;
            double length = Math.Abs(square - 1) <= UnitTolerance ? 1 : Math.Sqrt(square);
            codes = new RotationCodes(rotation.W < 0 ? 1u : 0u, CodeFor(rotation.X / length),
                                      CodeFor(rotation.Y / length), CodeFor(rotation.Z / length));
            return IsFaithful(codes, rotation);
        }

        protected override Rotation Decode(RotationCodes codes)
        {
            double x = PartFor(codes.A), y = PartFor(codes.B), z = PartFor(codes.C);
            double w = Rotation.Signed(Rotation.Missing(x, y, z), (codes.Head & 1) != 0);
            return new Rotation(x, y, z, w);
        }

        private uint CodeFor(double part) => Spec.CodeLimit == 0
                                                 ? Real.SingleBits(part)
                                                 : Real.ToCell(Real.Limit(part, -1, 1)
                                                               * Spec.CodeLimit);

        private double PartFor(uint code)
        {
            if (Spec.CodeLimit != 0) return (double)(int)code / Spec.CodeLimit;
            double part = Real.FromSingleBits(code);
            return Math.Abs(part) <= 2 ? part : 0;
        }
    }
}
