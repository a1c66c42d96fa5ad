namespace Tightwire
{
    /// <summary>The format's version and limits.</summary>
    public static class Limits
    {
        public const int FormatVersion = 1;
        public const int DatagramBytes = 65507;
        public const int PlanBytes = 32 << 20;
        public const int PlanFields = 1 << 20;
        internal const int Cost = 262144;
        internal const int Tables = 4096;
        internal const int Depth = 63;
        internal const int TextBytes = 131072;
        internal const int Pieces = 256;
    }
}
