using System;

namespace Tightwire
{
    /// <summary>A quaternion in binary64.</summary>
    internal struct Rotation
    {
        public readonly double X, Y, Z, W;

        public Rotation(double x, double y, double z, double w)
        {
            X = x;
            Y = y;
            Z = z;
            W = w;
        }

        public double this[int part] => part == 0 ? X : part == 1 ? Y : part == 2 ? Z : W;

        public double SquaredLength => X * X + Y * Y + Z * Z + W * W;

        public bool IsUnit => SquaredLength >= 0.998002 && SquaredLength <= 1.002;

        /// <summary>The part that makes three others a unit quaternion.</summary>
        public static double Missing(double a, double b, double c)
        {
            double square = 1 - (a * a + b * b + c * c);
            return square > 0 ? Math.Sqrt(square) : 0;
        }

        /// <summary>
        /// `part * sign + 0.0`, spelt so that no optimiser can keep a negative zero.
        /// </summary>
        public static double Signed(double part, bool negate) => part == 0 ? 0
                                                                 : negate  ? -part
                                                                           : part;

        public Rotation Signed(bool negate) => new Rotation(Signed(X, negate), Signed(Y, negate),
                                                            Signed(Z, negate), Signed(W, negate));

        public double Dot(Rotation other) => X * other.X + Y * other.Y + Z * other.Z + W * other.W;

        public bool HasSameBits(Rotation other) => Real.Bits(X) == Real.Bits(other.X)
                                                   && Real.Bits(Y) == Real.Bits(other.Y)
                                                   && Real.Bits(Z) == Real.Bits(other.Z)
                                                   && Real.Bits(W) == Real.Bits(other.W);
    }

    internal struct RotationCodes
    {
        public readonly uint Head, A, B, C;

        public RotationCodes(uint head, uint a, uint b, uint c)
        {
            Head = head;
            A = a;
            B = b;
            C = c;
        }
    }
}
