namespace Tightwire
{
    internal static class Symbol
    {
        public const int LongestResidual = 32;
        public const int Hold = 33;
        public const int FirstConstant = 34;
        public const int Literal = 38;
        public const int Recall = 39;
        public const int Remember = 40;
        public const int Unlisted = 41;
        public const int Count = 42;

        /// <summary>The plain bits that follow `Unlisted`.</summary>
        public const int UnlistedBits = 6;

        /// <summary>The symbol for a residual. As many extra bits follow it.</summary>
        public static int ForResidual(uint residual) => Cell.Length(Cell.Abs(residual));

        /// <summary>
        /// The sign, and then the magnitude; its top bit is cut off when written.
        /// </summary>
        public static uint ResidualBits(uint residual) => Cell.Abs(residual) << 1 | residual >> 31;

        public static uint Residual(int symbol, uint bits)
        {
            if (symbol == 0) return 0;
            uint magnitude = 1u << (symbol - 1) | bits >> 1;
            return (bits & 1) != 0 ? 0 - magnitude : magnitude;
        }
    }

    internal static class Context
    {
        public const int WasFresh = 128;
        public const int Fresh = 129;
        public const int Calm = 130;
        public const int VeryCalm = 131;
        public const int TextOfSameLength = 132;
        public const int TextOfOtherLength = 133;
        public const int Reordered = 134;
        public const int Counterpart = 135;
        public const int Settled = 136;
        public const int HadNoExceptions = 137;
        public const int HadExceptions = 138;
        public const int Count = 139;
    }

    internal enum TextMode
    {
        Same,
        Literal,
        Recall,
        Dictionary,
        Patch
    }
}
