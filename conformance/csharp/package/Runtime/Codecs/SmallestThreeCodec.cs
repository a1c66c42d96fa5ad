using System;

namespace Tightwire
{
    /// <summary>CODEC-THREE and CODEC-TIE: drops the part of the greatest magnitude.</summary>
    internal sealed class SmallestThreeCodec : QuaternionCodec
    {
        public SmallestThreeCodec(CodecSpec spec) : base(spec)
        {
        }

        protected override RotationCodes CodesForNonUnit => new RotationCodes(4, 0, 0, 0);

        protected override bool ChecksSecondHop => false;

        protected override bool Encode(Rotation rotation, out RotationCodes codes)
        {
            int largest = 0;
            double greatest = -1, runnerUp = -1;
            for (int i = 0; i < 4; i++)
            {
                double magnitude = Math.Abs(rotation[i]);
                if (magnitude > greatest)
                {
                    runnerUp = greatest;
                    greatest = magnitude;
                    largest = i;
                }
                else if (magnitude > runnerUp)
                {
                    runnerUp = magnitude;
                }
            }
            if (greatest - runnerUp <= 6 * Spec.Step)
            {
                for (int dropped = 0; dropped < 4; dropped++)
                {
                    codes = CodesFor(rotation, dropped, 0);
                    if (IsExact(codes, rotation)) return IsFaithful(codes, rotation);
                }
            }
            for (int ways = 0; ways < 8; ways++)
            {
                codes = CodesFor(rotation, largest, ways);
                if (IsFaithful(codes, rotation)) return true;
            }
            codes = CodesFor(rotation, largest, 0);
            return false;
        }

        protected override Rotation Decode(RotationCodes codes)
        {
            double a = (int)codes.A * Spec.Step, b = (int)codes.B * Spec.Step;
            double c = (int)codes.C * Spec.Step, d = Rotation.Missing(a, b, c);
            bool negate = ((codes.Head - 1) & 4) != 0;
            switch ((codes.Head - 1) & 3)
            {
            case 0: return new Rotation(d, c, -b, -a).Signed(negate);
            case 1: return new Rotation(-c, d, a, -b).Signed(negate);
            case 2: return new Rotation(b, -a, d, -c).Signed(negate);
            default: return new Rotation(a, b, c, d).Signed(negate);
            }
        }

        /// <summary>Turns the dropped part into w.</summary>
        private static Rotation Permute(Rotation q, int dropped)
        {
            switch (dropped)
            {
            case 0: return new Rotation(-q.W, -q.Z, q.Y, q.X);
            case 1: return new Rotation(q.Z, -q.W, -q.X, q.Y);
            case 2: return new Rotation(-q.Y, q.X, -q.W, q.Z);
            default: return q;
            }
        }

        /// <summary>Each bit of `ways` rounds one part the other way.</summary>
        private RotationCodes CodesFor(Rotation rotation, int dropped, int ways)
        {
            Rotation parts = Permute(rotation, dropped);
            bool negate = parts.W < 0;
            double scale =
                (negate ? -Spec.InverseStep : Spec.InverseStep) / Math.Sqrt(rotation.SquaredLength);
            return new RotationCodes((uint)(dropped + (negate ? 5 : 1)),
                                     CodeFor(parts.X * scale, (ways & 1) != 0),
                                     CodeFor(parts.Y * scale, (ways & 2) != 0),
                                     CodeFor(parts.Z * scale, (ways & 4) != 0));
        }

        private uint CodeFor(double part, bool otherWay)
        {
            double rounded = Real.Round(part), limit = Spec.CodeLimit;
            if (otherWay) rounded += part < rounded ? -1 : 1;
            return Real.ToCell(Real.Limit(rounded, -limit, limit));
        }
    }
}
