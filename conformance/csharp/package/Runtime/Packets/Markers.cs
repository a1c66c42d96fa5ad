namespace Tightwire
{
    /// <summary>The first byte of a piece that is not coded, or of a body without pieces.</summary>
    internal static class BodyKind
    {
        public const byte Raw = 0x0F;
        public const byte Kept = 0x2F;

        /// <summary>Set in `Raw` or `Kept` when a length comes before the datagram.</summary>
        public const byte HasLength = 0x10;
        public const byte Fragment = 0x4F;
        public const byte PlanRequest = 0x5F;
        public const byte PlanChunk = 0x6F;

        public static bool IsCoded(byte first) => (first & 0x0F) != 0x0F;
    }

    /// <summary>The first byte of any packet but a data packet with a narrow check.</summary>
    internal static class Marker
    {
        public const byte Wide = 0xF0;
        public const byte Demand = 0xF1;
        public const byte Hello = 0xF2;
        public const byte Welcome = 0xF3;
        public const byte Opening = 0xF4;
        public const byte Reset = 0xF5;

        public static bool IsWide(Bytes packet) => Starts(packet, Wide) || Starts(packet, Demand);

        public static bool Starts(Bytes packet, byte marker) => packet.Length > 0
                                                                && packet[0] == marker;
    }
}
