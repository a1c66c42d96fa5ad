namespace Tightwire
{
    /// <summary>Times are microseconds on any clock that does not go back, from 0 up.</summary>
    public static class Time
    {
        public const long Millisecond = 1000;
        public const long Second = 1000 * Millisecond;

        /// <summary>The deadline of an end that has nothing to do.</summary>
        public const long Never = long.MaxValue;
    }
}
