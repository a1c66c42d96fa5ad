namespace Tightwire
{
    /// <summary>
    /// When a channel gives up narrow checks, because someone is guessing (PACKET-WIDE).
    /// </summary>
    internal sealed class CheckPolicy
    {
        private const int FailureWeight = 8;
        private const int DemandLevel = 1024;
        private const int RefusalLevel = 8192;
        private const int NarrowGrace = 128;

        private int suspicion;
        private bool peerDemands;
        private long highestNarrow;

        public bool Demands => suspicion >= DemandLevel;

        public bool IsWideForGood => Demands || peerDemands;

        public bool IsAtRefusalLevel => suspicion >= RefusalLevel;

        public bool RefusesNarrow(long highest) => IsAtRefusalLevel
                                                   || (IsWideForGood
                                                       && highest > highestNarrow + NarrowGrace);

        /// <summary>True if this is the failure that makes the end demand wide checks.</summary>
        public bool NoteNarrowFailure()
        {
            bool demanded = Demands;
            suspicion += FailureWeight;
            return Demands && !demanded;
        }

        public void NoteAccepted(Bytes packet, long number)
        {
            if (suspicion > 0 && !Demands) suspicion--;
            peerDemands |= packet[0] == Marker.Demand;
            if (!Marker.IsWide(packet) && number > highestNarrow) highestNarrow = number;
        }
    }
}
