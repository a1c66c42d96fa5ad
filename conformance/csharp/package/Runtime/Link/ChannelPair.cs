namespace Tightwire
{
    /// <summary>
    /// An end's channel, and the one before it while they overlap (LINK-OVERLAP).
    /// </summary>
    internal sealed class ChannelPair
    {
        private Channel previous;

        /// <summary>Null until the first is opened.</summary>
        public Channel Current { get; private set; }

        public void Open(Channel channel)
        {
            if (previous == null || Current.HighestReceived != 0) previous = Current;
            Current = channel;
        }

        /// <summary>See `Channel.Receive`.</summary>
        public Receipt Receive(long now, Bytes packet, bool currentAlone, out Bytes planBody)
        {
            if (Current.HighestReceived >= Channel.OverlapPackets) previous = null;
            if (previous == null || currentAlone) return Current.Receive(now, packet, out planBody);
            if (Marker.IsWide(packet))
            {
                Receipt receipt = Current.Receive(now, packet, out planBody);
                if (receipt != Receipt.Failed) return receipt;
            }
            return previous.Receive(now, packet, out planBody);
        }
    }
}
