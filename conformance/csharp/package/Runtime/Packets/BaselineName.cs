namespace Tightwire
{
    /// <summary>How a piece refers to its baseline (PIECE-NAME). The default is none.</summary>
    internal struct BaselineName
    {
        /// <summary>0 for none.</summary>
        public readonly long Age;
        public readonly int Piece;

        public BaselineName(long age, int piece)
        {
            Age = age;
            Piece = piece;
        }

        public static BaselineName Read(BitReader input)
        {
            if (input.Read(1) == 0) return new BaselineName(input.Read(3) + 1, 0);
            if (input.Read(1) == 0) return new BaselineName(input.Read(5) + 9, 0);
            if (input.Read(1) == 0)
            {
                return new BaselineName(input.ReadSized(5), (int)input.ReadSized(4) - 1);
            }
            input.Read(1);
            return default(BaselineName);
        }

        public void Write(BitWriter output)
        {
            if (Age == 0)
            {
                output.Write(0x7, 4);
            }
            else if (Piece == 0 && Age <= 8)
            {
                output.Write((uint)(Age - 1) << 1, 4);
            }
            else if (Piece == 0 && Age <= 40)
            {
                output.Write((uint)(Age - 9) << 2 | 0x1, 7);
            }
            else
            {
                output.Write(0x3, 3);
                output.WriteSized((uint)Age, 5);
                output.WriteSized((uint)Piece + 1, 4);
            }
        }

        /// <summary>
        /// The id that this names in the body numbered `packet`, or `Baseline.NoId`.
        /// </summary>
        public long IdFrom(long packet) => Age == 0 || Age >= packet || Piece >= Limits.Pieces
                                               ? Baseline.NoId
                                               : Baseline.IdOf(packet - Age, Piece);
    }
}
