namespace Tightwire
{
    /// <summary>CODEC-AXIS: a rotation about one axis, as one angle.</summary>
    internal sealed class OneAxisCodec : QuaternionCodec
    {
        public OneAxisCodec(CodecSpec spec) : base(spec)
        {
        }

        protected override bool Encode(Rotation rotation, out RotationCodes codes)
        {
            double limit = Spec.CodeLimit;
            double steps = Real.Round(Trigonometry.Turns(rotation.W, rotation[Spec.Axis]) * limit);
            codes = new RotationCodes(Real.ToCell(steps == 2 * limit ? -steps : steps), 0, 0, 0);
            return IsFaithful(codes, rotation);
        }

        protected override Rotation Decode(RotationCodes codes)
        {
            double cos, sin;
            Trigonometry.Direction(codes.Head, Spec.CodeLimit, out cos, out sin);
            int axis = Spec.Axis;
            return new Rotation(axis == 0 ? sin : 0, axis == 1 ? sin : 0, axis == 2 ? sin : 0, cos);
        }
    }

    /// <summary>CODEC-EULER: a sign, then yaw, pitch and roll.</summary>
    internal sealed class EulerCodec : QuaternionCodec
    {
        public EulerCodec(CodecSpec spec) : base(spec)
        {
        }

        protected override bool Encode(Rotation q, out RotationCodes codes)
        {
            double limit = Spec.CodeLimit;
            double difference = Trigonometry.Turns(q.W + q.Y, q.Z - q.X);
            double sum = Trigonometry.Turns(q.W - q.Y, q.Z + q.X);
            double tilt = Trigonometry.Turns(Trigonometry.Hypotenuse(q.W - q.Y, q.Z + q.X),
                                             Trigonometry.Hypotenuse(q.W + q.Y, q.Z - q.X));
            double pitch = Real.Round((tilt - 0.5) * limit);
            if (2 * pitch == limit) sum = difference;
            if (2 * pitch == -limit) difference = sum;
            double yaw = Real.Round((sum + difference) / 2 * limit);
            double roll = Real.Round((sum - difference) / 2 * limit);
            bool negate = Wrap(ref yaw, limit) != Wrap(ref roll, limit);
            codes = new RotationCodes(negate ? 1u : 0u, Real.ToCell(yaw), Real.ToCell(pitch),
                                      Real.ToCell(roll));
            return IsFaithful(codes, q);
        }

        protected override Rotation Decode(RotationCodes codes)
        {
            double cy, sy, cp, sp, cr, sr;
            Trigonometry.Direction(codes.A, Spec.CodeLimit, out cy, out sy);
            Trigonometry.Direction(codes.B, Spec.CodeLimit, out cp, out sp);
            Trigonometry.Direction(codes.C, Spec.CodeLimit, out cr, out sr);
            var rotation = new Rotation(sr * cp * cy - cr * sp * sy, cr * sp * cy + sr * cp * sy,
                                        cr * cp * sy - sr * sp * cy, cr * cp * cy + sr * sp * sy);
            return rotation.Signed((codes.Head & 1) != 0);
        }

        /// <summary>
        /// True if the angle moved by a whole turn, which negates the quaternion.
        /// </summary>
        private static bool Wrap(ref double angle, double limit)
        {
            if (angle >= -limit && angle < limit) return false;
            angle += angle < 0 ? 2 * limit : -2 * limit;
            return true;
        }
    }
}
